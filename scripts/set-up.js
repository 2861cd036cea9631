// Installs and builds whatever is missing, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

function run(command, args) {
  // Standard output is left to the command that follows.
  const { status } = spawnSync(command, args, {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) process.exit(status ?? 1);
}

function readJson(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

/** Whether every direct dependency is there, at its locked version. */
function isInstalled() {
  const { packages } = readJson('package-lock.json');
  const { dependencies, devDependencies } = packages[''];
  return Object.keys({ ...dependencies, ...devDependencies })
    .map((name) => `node_modules/${name}`)
    .every((folder) => readJson(`${folder}/package.json`)?.version === packages[folder].version);
}

// A global install from Git prepares its clone with npm's `global` still set, and with no libraries.
const HERE = ['--global=false', '--prefix', '.'];
if (!isInstalled()) run('npm', ['ci', ...HERE, '--include=dev', '--ignore-scripts']);
// Checking types takes most of a build's time, and `npm run typecheck` does it.
run(process.execPath, ['node_modules/@typescript/native/bin/tsc', '--noCheck']);
run(process.execPath, ['scripts/bundle.js']);
