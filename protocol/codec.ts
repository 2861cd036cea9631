import { createHash, hash } from 'node:crypto';
import { Packr, RESET_BUFFER_MODE, type Options } from 'msgpackr';

// Standard msgpack that any language can read. The library's types leave out `skipValues`.
const options: Options & { skipValues: unknown[] } = {
  useRecords: false,
  variableMapSize: true,
  encodeUndefinedAsNil: true,
  skipValues: [undefined],
  int64AsType: 'number',
  structuredClone: false,
};
const packr = new Packr(options);

/** The next call overwrites it. Otherwise one large value would make every later buffer as large. */
function pack(value: unknown): Buffer {
  return packr.pack(value, RESET_BUFFER_MODE);
}

/** A small result lies in Node's shared pool, which is much cheaper than memory of its own. */
export function encode(value: unknown): Uint8Array {
  return Buffer.from(pack(value));
}

/** In memory of its own, which can be handed to another thread. */
export function encodeToTransfer(value: unknown): Uint8Array<ArrayBuffer> {
  return new Uint8Array(pack(value));
}

export function decode(bytes: Uint8Array): unknown {
  return packr.unpack(bytes);
}

/** SHA-256, in hex. */
export function hashOf(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

const FINGERPRINT_CHARS = 22;

/** A short name for a list of strings: the same on every machine, and safe in a path. */
export function fingerprint(...parts: string[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url').slice(0, FINGERPRINT_CHARS);
}
