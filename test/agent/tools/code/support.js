import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { codeTools, findSandbox } from '../../../../dist/agent/tools/code/index.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';
import { withFolder } from '../../../support/folder.js';
import { BWRAP, pathOf, PYTHON } from '../../../support/programs.js';

export * from '../../../support/programs.js';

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

/** Gives run_python's result in a task of one call, or the error that it throws. */
export function run(sandbox, root, code, options = {}) {
  const { limits, workspaceLimit, signal = new AbortController().signal } = options;
  const [tool] = codeTools(sandbox, limits);
  const resources = new Resources();
  const context = { workspace: new Workspace(root, workspaceLimit), signal, hold: resources.hold };
  return tool
    .run({ code }, context)
    .catch((error) => error)
    .finally(() => resources.close());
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
