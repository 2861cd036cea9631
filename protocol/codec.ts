import { createHash } from 'node:crypto';
import { Packr, type Options } from 'msgpackr';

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

export function encode(value: unknown): Uint8Array<ArrayBuffer> {
  // `pack` returns a view of a buffer that it shares, which is slow to post and unsafe to transfer.
  return new Uint8Array(packr.pack(value));
}

export function decode(bytes: Uint8Array): unknown {
  return packr.unpack(bytes);
}

const FINGERPRINT_CHARS = 22;

/** A short name for a list of strings: the same on every machine, and safe in a path. */
export function fingerprint(...parts: string[]): string {
  const hash = createHash('sha256').update(JSON.stringify(parts));
  return hash.digest('base64url').slice(0, FINGERPRINT_CHARS);
}
