// Which model this is, and where its files lie.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';

export interface PinnedFile {
  name: string;
  bytes: number;
  sha256: string;
}

export const MODEL = 'ibm-granite/granite-embedding-97m-multilingual-r2';
export const REVISION = 'd0638e6c9b1f30388df3fd3187951b547c422883';

/** Stored with its vectors, which are not quite those that an endpoint gets from the same model. */
export const LOCAL_NAME = 'local:granite-embedding-97m-multilingual-r2';

export const TOKENIZER: PinnedFile = {
  name: 'tokenizer.json',
  bytes: 25_301_672,
  sha256: '4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f',
};
export const WEIGHTS: PinnedFile = {
  name: 'model.safetensors',
  bytes: 194_889_568,
  sha256: 'f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be',
};
export const FILES = [TOKENIZER, WEIGHTS];
export const MEGABYTES = Math.round((TOKENIZER.bytes + WEIGHTS.bytes) / 1e6);

export interface LocalModel {
  /** `HF_HOME`. */
  cache: string;
  /** The Hub's address. Undefined if nothing may be fetched. */
  hub: string | undefined;
  /** The user's own copy of the files. With it, nothing is fetched. */
  folder: string | undefined;
}

/** In the cache it is where Hugging Face's own tools put them, so a machine needs one copy. */
export function folderOf({ cache, folder }: LocalModel): string {
  return folder ?? join(cache, 'hub', `models--${MODEL.replace('/', '--')}`, 'snapshots', REVISION);
}

export function missingFrom(model: LocalModel): PinnedFile[] {
  return FILES.filter(({ name }) => !existsSync(join(folderOf(model), name)));
}

export async function isIntact(path: string, { sha256 }: PinnedFile): Promise<boolean> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
    hash.update(chunk as Buffer);
  }
  return hash.digest('hex') === sha256;
}
