// Bundles tsc's output and its libraries into dist/bundle/. A command starts much sooner from there,
// since Node takes longer to find and link hundreds of small files than to run them.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, join, parse } from 'node:path';
import { build } from 'esbuild';
import { bundledName, LICENCES } from '../bin/entry.js';
import { deferLocales, nameLazyExports, requireUnbundled } from './bundle/libraries.js';
import { collectLicences } from './bundle/licences.js';
import { findStartedModules, relocateModules } from './bundle/own-modules.js';
import { writeEntry, writeScripts } from './bundle/scripts.js';

const BUNDLE = 'dist/bundle';
const COMMANDS = ['app/cli/main.js', 'app/cli/node-main.js'];

rmSync(BUNDLE, { recursive: true, force: true });
const entries = [...COMMANDS, ...findStartedModules()];
const { metafile, outputFiles } = await build({
  entryPoints: entries.map((path) => ({
    in: join('dist', path),
    out: parse(bundledName(path)).name,
  })),
  outdir: BUNDLE,
  bundle: true,
  // Lazy imports stay lazy, and no module is there twice.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Libraries resolve as in Node, and not to the builds that they offer to bundlers.
  conditions: [],
  plugins: [relocateModules(entries), nameLazyExports, requireUnbundled, deferLocales],
  metafile: true,
  write: false,
});
await writeScripts(BUNDLE, new Map(outputFiles.map(({ path, text }) => [basename(path), text])));
for (const name of entries.map(bundledName)) {
  writeEntry(BUNDLE, name, metafile.outputs[join(BUNDLE, name)].exports);
}
writeFileSync(LICENCES, collectLicences(Object.keys(metafile.inputs)));
