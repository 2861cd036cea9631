// Bundles tsc's output and its libraries into dist/bundle/. A command starts much sooner from there,
// since Node takes longer to find, link and compile hundreds of small files than to run them.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { bundledName, LICENCES } from '../bin/entry.js';
import { bundle } from './bundle/bundle.js';
import { collectLicences } from './bundle/licences.js';
import { findStartedModules, relocateModules } from './bundle/own-modules.js';

const BUNDLE = 'dist/bundle';
const COMMANDS = ['app/cli/main.js', 'app/cli/node-main.js'];
/** What `import 'lilith'` gives, so that a plugin shares the code of the command that loads it. */
const LIBRARY = 'app/index.js';

rmSync(BUNDLE, { recursive: true, force: true });
const paths = [...COMMANDS, LIBRARY, ...findStartedModules()];
const entries = paths.map((path) => [basename(bundledName(path), '.js'), join('dist', path)]);
const inputs = await bundle(BUNDLE, Object.fromEntries(entries), [relocateModules(paths)]);
writeFileSync(LICENCES, collectLicences(inputs));
