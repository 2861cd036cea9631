// Chooses between tsc's output and the quicker bundle that scripts/bundle.js makes of it.
const { statSync } = require('node:fs');
const { join } = require('node:path');

const DIST = join(__dirname, '../dist');

/** Written last, so that half a bundle never counts. */
const LICENCES = join(DIST, 'bundle/LICENCES.txt');

/** These change with the code and with its libraries. An installed package has neither. */
const INPUTS = [join(DIST, '.tsbuildinfo'), join(DIST, '../package-lock.json')];

/** Node's own status for a module whose last `await` can never end. */
const UNFINISHED = 13;

function writtenAt(file) {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
}

function isBundleCurrent() {
  return writtenAt(LICENCES) > Math.max(...INPUTS.map(writtenAt));
}

/** The bundle is one flat folder, where `app/cli/main.js` is `app.cli.main.js`. */
function bundledName(path) {
  return path.replaceAll('/', '.');
}

/** Runs the module that has this path in dist/. In the bundle it exports the promise of its end. */
async function run(path) {
  const failUnfinished = () => (process.exitCode ||= UNFINISHED);
  process.once('beforeExit', failUnfinished);
  await (isBundleCurrent()
    ? require('../dist/bundle/loader.cjs').load(`./${bundledName(path)}`).default
    : import(`../dist/${path}`));
  process.off('beforeExit', failUnfinished);
}

module.exports = { bundledName, isBundleCurrent, LICENCES, run };
