// Installs and builds whatever is missing, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function run(command, args) {
  // Standard output is left to the command that follows.
  const { status } = spawnSync(command, args, {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) process.exit(status ?? 1);
}

function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

const COMPILER = 'node_modules/typescript/bin/tsc';

const isInstalled =
  modifiedAt(COMPILER) > 0 &&
  modifiedAt('node_modules/.package-lock.json') >= modifiedAt('package-lock.json');
if (!isInstalled) run('npm', ['ci', '--include=dev', '--ignore-scripts']);
run(process.execPath, [COMPILER]);
