// Copied into the bundle, whose scripts it runs from V8's compiled code. Node 20 cannot do that for
// ES modules, and compiling is half of what a short command costs.

// An `import` of node:fs would load all of its streams and promises too.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');

const FOLDER = import.meta.dirname;

/** Compiled code serves only the Node that made it. Any other compiles the source as usual. */
export const COMPILED = `compiled/${process.version}-${process.arch}`;

/** A script's `import.meta`, and the `import()` of what lies outside the bundle. */
const META = { url: import.meta.url, resolve: import.meta.resolve, import: (url) => import(url) };

const requireFromNode = createRequire(import.meta.url);
const loaded = new Map();

function run(name) {
  const [filename, compiled] = [`${FOLDER}/scripts/${name}`, `${FOLDER}/${COMPILED}/${name}`];
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  return script.runInThisContext()(require, META);
}

/** Gives the exports of a script, named as `./name.js`, or those of a library. */
export function require(specifier) {
  if (!specifier.startsWith('./')) return requireFromNode(specifier);
  const name = specifier.slice('./'.length);
  if (!loaded.has(name)) loaded.set(name, run(name));
  return loaded.get(name);
}
require.resolve = requireFromNode.resolve;
