// Chooses between tsc's output and the quicker bundle that scripts/bundle.js makes of it.

// An `import` of node:fs would load all of its streams and promises too.
const { statSync } = process.getBuiltinModule('node:fs');

const DIST = new URL('../dist/', import.meta.url);

/** Written last, so that half a bundle never counts. */
export const LICENCES = new URL('bundle/LICENCES.txt', DIST);

/** These change with the code and with its libraries. An installed package has neither. */
const INPUTS = [new URL('.tsbuildinfo', DIST), new URL('../package-lock.json', DIST)];

function writtenAt(file) {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
}

export function isBundleCurrent() {
  return writtenAt(LICENCES) > Math.max(...INPUTS.map(writtenAt));
}

/** The bundle is one flat folder, where `app/cli/main.js` is `app.cli.main.js`. */
export function bundledName(path) {
  return path.replaceAll('/', '.');
}

/** Runs the module that has this path in dist/. In the bundle it exports the promise of its end. */
export async function run(path) {
  const url = new URL(isBundleCurrent() ? `bundle/${bundledName(path)}` : path, DIST);
  await (
    await import(url)
  ).default;
}
