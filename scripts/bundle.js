// Bundles the source and its libraries into dist/bundle/. A command starts much sooner from there,
// since Node takes longer to find and link hundreds of small files than to run them.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { STARTED_MODULES } from '../dist/agent/bundle.js';
import { collectLicences } from './bundle/licences.js';
import { BUNDLE_OPTIONS } from './bundle/options.js';

const BUNDLE = 'dist/bundle';

const { metafile } = await build({
  ...BUNDLE_OPTIONS,
  entryPoints: {
    lilith: 'app/cli/main.ts',
    'lilith-node': 'app/cli/node-main.ts',
    // What `import 'lilith'` gives, so that a plugin shares the code of the command that loads it.
    index: 'app/index.ts',
    ...STARTED_MODULES,
  },
  outdir: BUNDLE,
  metafile: true,
});
for (const file of readdirSync(BUNDLE).map((name) => join(BUNDLE, name))) {
  if (!(file in metafile.outputs)) rmSync(file, { recursive: true });
}
writeFileSync(join(BUNDLE, 'LICENCES.txt'), collectLicences(Object.keys(metafile.inputs)));
