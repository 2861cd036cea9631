import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs `use` in a new folder, given by its real path, and then removes the folder. */
export async function withScratch<Result>(use: (path: string) => Promise<Result>): Promise<Result> {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'lilith-code-')));
  try {
    return await use(scratch);
  } finally {
    // Code can leave a folder that will not be removed, which is no reason to lose its output.
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
  }
}
