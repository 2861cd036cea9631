// Threads and child processes are given modules by URL, which a bundler does not follow.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { bundledName } from '../../bin/entry.js';

const MODULE_URL = /new URL\('([^']+\.js)', import\.meta\.url\)/g;
const OWN_URL = /\bimport\.meta\.url\b/g;
const COMPUTED_IMPORT = /\bawait import\((?!')/g;
const LAST_AWAIT = /\nawait (?=.*\s*$)/;

/** tsc leaves behind the output of a file that has been deleted. */
function hasSource(path) {
  return path.endsWith('.js') && existsSync(path.replace(/\.js$/, '.ts'));
}

function readModule(path) {
  return readFileSync(join('dist', path), 'utf8');
}

function modulesNamedIn(path) {
  return [...readModule(path).matchAll(MODULE_URL)].map(([, name]) => join(dirname(path), name));
}

/** Each module that is named as `new URL('./name.js', import.meta.url)`, by its path in dist/. */
export function findStartedModules() {
  const modules = readdirSync('dist', { recursive: true }).filter(hasSource);
  return new Set(modules.flatMap(modulesNamedIn).filter(hasSource));
}

/** Points the URL of each entry into the bundle. Any other URL means what it did before. */
function relocate(path, entries) {
  const toEntry = (expression, name) => {
    const target = join(dirname(path), name);
    return entries.includes(target)
      ? `new URL(import.meta.resolve('./${bundledName(target)}'))`
      : expression;
  };
  return readModule(path)
    .replace(MODULE_URL, toEntry)
    .replace(OWN_URL, `import.meta.resolve('../${path}')`);
}

/** Rewrites what only an ES module can do. bin/entry.js awaits a command's default export. */
function fitForScript(code) {
  return code
    .replace(COMPUTED_IMPORT, 'await import.meta.import(')
    .replace(LAST_AWAIT, '\nexport default ');
}

export function relocateModules(entries) {
  return {
    name: 'relocate-modules',
    setup({ onLoad }) {
      onLoad({ filter: /\/dist\/.*\.js$/ }, (file) => {
        const path = relative('dist', file.path);
        if (path.startsWith('../')) return undefined;
        return { contents: fitForScript(relocate(path, entries)) };
      });
    },
  };
}
