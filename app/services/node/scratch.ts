import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isAlive } from '../../../runtime/store/process-identity.js';
import type { Home } from '../../settings/environment.js';

export function removeScratch(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

/** An empty folder of this process's own. It removes those that killed processes have left. */
export async function makeScratch(home: Home): Promise<string> {
  const root = join(home.root, 'scratch');
  await mkdir(root, { recursive: true, mode: 0o700 });
  for (const name of await readdir(root)) {
    const pid = Number(name);
    if (pid === process.pid || !isAlive({ pid, started: undefined })) {
      await removeScratch(join(root, name));
    }
  }
  return join(root, String(process.pid));
}
