import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { decode, encode } from '../../protocol/codec.js';
import type { FileStore } from '../backend.js';
import type { Broker } from './broker.js';

const HEADER_ROOM_BYTES = 4096;

const Pointer = z.strictObject({ storedAs: z.string() });

/** Fits any value into one NATS message, by way of the object store if it is too large. */
export class Parcels {
  constructor(
    private readonly broker: Broker,
    private readonly files: FileStore,
  ) {}

  async wrap(scope: string, value: object): Promise<Uint8Array> {
    const bytes = encode(value);
    if (bytes.length + HEADER_ROOM_BYTES <= this.broker.maxPayload) return bytes;
    return encode({ storedAs: await this.files.put(scope, bytes) });
  }

  /** Undefined if the bytes are not msgpack. */
  async unwrap(scope: string, bytes: Uint8Array): Promise<unknown> {
    const value = decodeIfPossible(bytes);
    const pointer = Pointer.safeParse(value);
    if (!pointer.success) return value;
    return decode(await readFile(await this.files.pathOf(scope, pointer.data.storedAs)));
  }
}

function decodeIfPossible(bytes: Uint8Array): unknown {
  try {
    return decode(bytes);
  } catch {
    return undefined;
  }
}
