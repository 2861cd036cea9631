// Copied into the bundle, whose scripts it runs from V8's compiled code. Node 20 cannot do that for
// ES modules, and compiling them is a large part of what a short command costs.
const { existsSync, readFileSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

/** Compiled code serves only the Node that made it. Any other compiles the source as usual. */
const COMPILED = `compiled/${process.version}-${process.arch}`;

const url = pathToFileURL(__filename).href;

function resolve(specifier) {
  // `require.resolve` finds no folder, and many assets are folders.
  const path = specifier.replace(/^#assets\//, '../../assets/');
  return (path.startsWith('.') ? new URL(path, url) : pathToFileURL(require.resolve(path))).href;
}

/** A script's `import.meta`, and its `import()` of what lies outside the bundle. */
const META = { url, resolve, import: (specifier) => import(specifier) };

const loaded = new Map();

function run(name) {
  const filename = `${__dirname}/scripts/${name}`;
  const compiled = `${__dirname}/${COMPILED}/${name}`;
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  return script.runInThisContext()(load, META);
}

/** A script's `require`. Gives the exports of a script, named as `./name.js`, or of a library. */
function load(specifier) {
  if (!specifier.startsWith('./')) return require(specifier);
  const name = specifier.slice('./'.length);
  if (!loaded.has(name)) loaded.set(name, run(name));
  return loaded.get(name);
}
load.resolve = require.resolve;

module.exports = { COMPILED, load };
