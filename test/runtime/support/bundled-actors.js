// Nearly every test starts a thread, which loads one compiled script much sooner than zod's hundred files.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** Inside the checkout, where the libraries that are not bundled can be found. */
const CACHE = fileURLToPath(new URL('../../../.cache', import.meta.url));

let bundled;

async function bundleActors() {
  const { bundle } = await import('../../../scripts/bundle/bundle.js');
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, 'actors-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  await bundle(folder, { actors: fileURLToPath(new URL('./actors.js', import.meta.url)) });
  return pathToFileURL(join(folder, 'actors.js'));
}

/** The URL of actors.js as a bundle, made anew for each suite. */
export function bundledActors() {
  return (bundled ??= bundleActors());
}
