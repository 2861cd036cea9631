import { execFileSync } from 'node:child_process';
import { chmod, mkdir, open, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findProgram } from '../../../../dist/actors/tools/code/find-python.js';
import { codeTools, findSandbox } from '../../../../dist/actors/tools/code/index.js';
import { Workspace } from '../../../../dist/actors/tools/workspace.js';
import { withFolder } from '../../../support/folder.js';
import { testIf } from '../../../support/shared.js';

function outputOf(program, args) {
  try {
    return execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return undefined;
  }
}

export const PYTHON = outputOf('python3', ['-c', 'import sys; print(sys.executable)']);
export const BWRAP = findProgram('bwrap', process.env.PATH);
const bwrapWorks = outputOf('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']) === '';

// On CI, a test whose program is missing runs all the same, and fails.
const onCi = Boolean(process.env.CI);
export const withPython = (test) => testIf(test, PYTHON || onCi, 'python3 is absent');
export const withBubblewrap = (test) =>
  testIf(
    test,
    process.platform === 'linux' && ((PYTHON && bwrapWorks) || onCi),
    'bubblewrap or python3 is absent',
  );

/**
 * Makes `folder`/bin a PATH of just these programs, so that no test can find the machine's Docker.
 * Each is the path of a real program, or the text of a script.
 */
export async function pathOf(folder, programs) {
  const bin = join(folder, 'bin');
  await mkdir(bin, { recursive: true });
  for (const [name, source] of Object.entries(programs)) {
    if (source.startsWith('#!')) {
      await writeFile(join(bin, name), source);
      await chmod(join(bin, name), 0o755);
    } else {
      await symlink(source, join(bin, name));
    }
  }
  return bin;
}

export function find(path, request) {
  return findSandbox({ path, environment: {}, hidden: [], allowUnconfined: false, ...request });
}

const found = new Map();

/** A real sandbox of this kind, found once. */
export async function sandboxOf(kind) {
  if (!found.has(kind)) {
    const { sandbox, missing } = await withFolder({}, async (folder) =>
      find(await pathOf(folder, kind === 'bubblewrap' ? { bwrap: BWRAP } : {}), {
        python: PYTHON,
        allowUnconfined: kind === 'unconfined',
      }),
    );
    if (!sandbox) throw new Error(missing);
    found.set(kind, kind === 'bubblewrap' ? { ...sandbox, program: BWRAP } : sandbox);
  }
  return found.get(kind);
}

/** Gives run_python's result, or the error that it throws. */
export function run(sandbox, root, code, { limits, signal = new AbortController().signal } = {}) {
  const [tool] = codeTools(sandbox, limits);
  return tool.run({ code }, { workspace: new Workspace(root), signal }).catch((error) => error);
}

/** Code that starts a daemon, which holds the workspace's pipe open for as long as it lives. */
export const START_DAEMON = `
import os, time
pipe = open('pipe', 'w')
if os.fork() == 0:
    ${process.platform === 'linux' ? 'os.setsid()' : 'pass'}
    if os.fork() == 0:
        time.sleep(600)
    os._exit(0)
os.wait()
pipe.write('!')
pipe.flush()
`;

/** Follows START_DAEMON's processes. If one survives, `gone` never settles. */
export function watchDaemon(root) {
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const started = open(join(root, 'pipe')).then(async (pipe) => {
    await pipe.read();
    return pipe;
  });
  const gone = started.then((pipe) => pipe.read().then(() => pipe.close()));
  return { started, gone };
}
