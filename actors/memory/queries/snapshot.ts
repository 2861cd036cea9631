import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { decode, encode } from '../../../protocol/codec.js';

const DIGEST_BYTES = 4;

export interface Snapshot {
  stamp: string;
  revision: number;
  slots: number[];
  retrieval: Uint8Array;
}

/** An index on this machine's disk. It is only a cache, so no failure here fails a request. */
export class SnapshotFile {
  constructor(
    private readonly folder: string,
    private readonly name: string,
  ) {}

  /** Undefined if it is missing or damaged, as after a power cut: it is never flushed. */
  async read(): Promise<Snapshot | undefined> {
    const bytes = await readFile(this.path).catch(() => undefined);
    if (!bytes || bytes.length <= DIGEST_BYTES) return undefined;
    const body = bytes.subarray(DIGEST_BYTES);
    const isWhole = digestOf(body).equals(bytes.subarray(0, DIGEST_BYTES));
    return isWhole ? (decode(body) as Snapshot) : undefined;
  }

  async write(snapshot: Snapshot): Promise<void> {
    const body = encode(snapshot);
    const bytes = Buffer.concat([digestOf(body), body]);
    await writeFileAtomic(this.path, bytes, { fsync: false }).catch(() => {});
    await this.removeWhere((file) => file.startsWith(`${this.name}.`));
  }

  remove(): Promise<void> {
    return this.removeWhere((file) => file.startsWith(this.name));
  }

  private get path(): string {
    return join(this.folder, this.name);
  }

  /** A writer that was killed leaves its partial file behind. */
  private async removeWhere(matches: (file: string) => boolean): Promise<void> {
    const files = await readdir(this.folder).catch(() => []);
    await Promise.allSettled(files.filter(matches).map((file) => rm(join(this.folder, file))));
  }
}

function digestOf(bytes: Uint8Array): Buffer {
  const digest = Buffer.alloc(DIGEST_BYTES);
  digest.writeUInt32LE(crc32(bytes));
  return digest;
}
