import { basename } from 'node:path';
import { build } from 'esbuild';
import { keepHomes } from './homes.js';
import { deferLocales, nameLazyExports, requireUnbundled } from './libraries.js';
import { writeEntry, writeScripts } from './scripts.js';

/** Writes `<name>.js` for each of `entries`, which maps names to paths. Gives the files that it took in. */
export async function bundle(folder, entries, plugins = []) {
  const { metafile, outputFiles } = await build({
    entryPoints: entries,
    outdir: folder,
    bundle: true,
    // Lazy imports stay lazy, and no module is there twice. esbuild splits only ES modules.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // Libraries resolve as in Node, and not to the builds that they offer to bundlers.
    conditions: [],
    plugins: [...plugins, nameLazyExports, requireUnbundled, keepHomes, deferLocales],
    metafile: true,
    write: false,
  });
  await writeScripts(folder, new Map(outputFiles.map(({ path, text }) => [basename(path), text])));
  for (const [path, { exports }] of Object.entries(metafile.outputs)) {
    if (basename(path, '.js') in entries) writeEntry(folder, basename(path), exports);
  }
  return Object.keys(metafile.inputs);
}
