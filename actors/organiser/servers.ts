// Each server that fires a home's schedules leaves a file there, which any thread can check.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  isAlive,
  thisProcess,
  type ProcessIdentity,
} from '../../runtime/store/process-identity.js';

const FOLDER = 'servers';

/** Returns what takes the announcement back. */
export async function announceServer(home: string): Promise<() => Promise<void>> {
  const path = join(home, FOLDER, `${crypto.randomUUID()}.json`);
  await mkdir(join(home, FOLDER), { recursive: true, mode: 0o700 });
  await writeFile(path, JSON.stringify(thisProcess()));
  for (const server of await serversOf(home)) {
    if (server.isRunning === false) await rm(server.path, { force: true });
  }
  return () => rm(path, { force: true });
}

/** Undefined if a server runs. */
export async function warningIfUnserved(home: string): Promise<string | undefined> {
  if ((await serversOf(home)).some(({ isRunning }) => isRunning)) return undefined;
  return 'Warning: no server is running, so nothing will fire until `lilith serve` is started.';
}

/** `isRunning` is undefined for a file that is only half written. */
async function serversOf(home: string): Promise<{ path: string; isRunning?: boolean }[]> {
  const names = await readdir(join(home, FOLDER)).catch(() => []);
  const paths = names.map((name) => join(home, FOLDER, name));
  return Promise.all(
    paths.map((path) =>
      readFile(path, 'utf8')
        .then((text) => ({ path, isRunning: isAlive(JSON.parse(text) as ProcessIdentity) }))
        .catch(() => ({ path })),
    ),
  );
}
