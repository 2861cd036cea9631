import { z } from 'zod';
import { decode, encode } from '../../protocol/codec.js';
import type { Broker } from './broker.js';
import type { NatsFiles } from './files.js';

const HEADER_ROOM_BYTES = 4096;
const MAX_POINTER_BYTES = 80;

const Pointer = z.strictObject({ storedAs: z.string() });

/** Fits any value into one NATS message, by way of the object store if it is too large. */
export class Payloads {
  constructor(
    private readonly broker: Broker,
    private readonly files: NatsFiles,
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
    return decode(await this.files.read(scope, pointer.data.storedAs));
  }

  /** Frees the object that a deleted message pointed to. */
  remove(scope: string, storedAs: string): Promise<void> {
    return this.files.remove(scope, storedAs);
  }
}

/** The object that holds a message's value, if the message only points to one. */
export function objectOf(bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_POINTER_BYTES) return undefined;
  return Pointer.safeParse(decodeIfPossible(bytes)).data?.storedAs;
}

function decodeIfPossible(bytes: Uint8Array): unknown {
  try {
    return decode(bytes);
  } catch {
    return undefined;
  }
}
