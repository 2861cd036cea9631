// A thread loads one file much sooner than the hundreds of files of dist/ and zod.
import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { BUNDLE_OPTIONS } from '../../scripts/bundle/options.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const CACHE = join(ROOT, 'dist');
const INPUTS = ['dist/.tsbuildinfo', 'package-lock.json'].map((path) => join(ROOT, path));

const remove = (folder) => rmSync(folder, { recursive: true, force: true });

/** Another suite may be at it too, so the folder appears whole or not at all. */
async function make(folder, path) {
  const { build } = await import('esbuild');
  const draft = mkdtempSync(join(CACHE, 'test.draft-'));
  try {
    await build({ ...BUNDLE_OPTIONS, entryPoints: { entry: path }, outdir: draft });
    renameSync(draft, folder);
  } catch (error) {
    remove(draft);
    if (!existsSync(folder)) throw error;
  }
}

/** The URL of a bundle of this thread's entry, which may import only dist/ and libraries. */
export async function bundledEntry(url) {
  const path = fileURLToPath(url);
  const prefix = `${relative(ROOT, path).replaceAll('/', '.')}@`;
  const name = prefix + Math.max(...[path, ...INPUTS].map((input) => statSync(input).mtimeMs));
  const folder = join(CACHE, name);
  if (!existsSync(folder)) {
    const stale = readdirSync(CACHE).filter((other) => other.startsWith(prefix) && other !== name);
    for (const other of stale) remove(join(CACHE, other));
    await make(folder, path);
  }
  return pathToFileURL(join(folder, 'entry.js'));
}
