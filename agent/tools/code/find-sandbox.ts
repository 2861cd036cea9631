import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { findProgram, isProgram } from '../find-program.js';
import { withScratch } from '../program.js';
import { DEFAULT_IMAGE, dockerClientEnvironment } from './docker.js';
import { runOnce } from './interpreter.js';
import { pythonScript } from './launch.js';
import { DEFAULT_LIMITS, type Confinement, type Python, type Sandbox } from './sandbox.js';

const ANSWER_WITHIN_MS = 20_000;

// Never a whole prefix, which can be the user's project or home. The last three are of macOS.
const PREFIX_PARTS = ['bin', 'lib', 'lib64', 'pyvenv.cfg', 'Python', 'Python3', 'Resources'];
const CONDA_PARTS = ['share', 'etc/fonts'];
const LIBRARY_FOLDERS = ['site-packages', 'dist-packages'];
const MAX_CAUSE_CHARS = 300;

const HOW_TO_GET_CODE_TOOLS =
  'To get them, install Python 3 and bubblewrap (as in `apt install python3 bubblewrap`; macOS ' +
  `needs only Python), or start Docker and run \`docker pull ${DEFAULT_IMAGE}\`. ` +
  "Or pass --allow-unconfined, and the model's code will run with all your rights.";

const Description = z.object({
  executable: z.string().min(1),
  prefixes: z.array(z.string()),
  modulePath: z.array(z.string()),
  userBase: z.string().nullable(),
});

type Environment = Record<string, string | undefined>;

/** Asks a program, which may be a shim, for the interpreter behind it. Throws why it cannot. */
async function findPython(name: string, path: string, environment: Environment): Promise<Python> {
  const program = locate(name, path, environment.HOME);
  const described = await describe(program, { PATH: path, ...environment });
  const { executable, prefixes, modulePath, userBase } = described;
  // Other folders on the module path are the user's own projects, installed as editable.
  const libraries = modulePath.filter((folder) => LIBRARY_FOLDERS.includes(basename(folder)));
  const needs = [executable, ...prefixes.flatMap(partsOf), ...libraries];
  return { executable, needs: [...new Set(needs)], ...(userBase && { userBase }) };
}

function locate(name: string, path: string, home: string | undefined): string {
  const onPath = name.includes('/') ? undefined : findProgram(name, path);
  if (onPath) return onPath;

  // No shell has expanded a tilde that comes from a .env file.
  const place = home && name.startsWith('~/') ? join(home, name.slice(2)) : resolve(name);
  const inside = ['bin/python3', 'bin/python', 'python3'].map((part) => join(place, part));
  const program = [place, ...inside].find(isProgram);
  if (program) return program;
  if (existsSync(place)) throw new Error('it is neither a program nor a folder with bin/python');
  throw new Error(name.includes('/') ? `${place} does not exist` : 'it is not on the PATH');
}

function describe(program: string, env: Environment): Promise<z.infer<typeof Description>> {
  // The code will run without PYTHONPATH and its kin, so they are ignored (-E) here too.
  const args = ['-E', '-c', pythonScript('describe')];
  return new Promise((succeed, fail) => {
    const child = execFile(program, args, { env, timeout: ANSWER_WITHIN_MS }, (_, out, errors) => {
      try {
        // A wrapper script may print a greeting first.
        succeed(Description.parse(JSON.parse(out.trim().split('\n').at(-1) ?? '')));
      } catch {
        fail(new Error(errors.trim().split('\n')[0] || 'it did not answer as Python does'));
      }
    });
    child.stdin?.end();
  });
}

function partsOf(prefix: string): string[] {
  const isConda = existsSync(join(prefix, 'conda-meta'));
  return [...PREFIX_PARTS, ...(isConda ? CONDA_PARTS : [])].map((part) => join(prefix, part));
}

const Survey = z.object({ version: z.string(), libraries: z.array(z.string()) });

export interface SandboxRequest {
  /** An interpreter, by path or name, or a virtual environment. By default, python3. */
  python?: string;
  /** The user's PATH, on which python3, bwrap, sandbox-exec and docker are looked for. */
  path: string;
  /** The user's, for finding Python and for the docker client. The code never sees it. */
  environment: Record<string, string | undefined>;
  /** Absolute paths that code must not see, even if they lie in a folder that it can. */
  hidden: string[];
  allowUnconfined: boolean;
}

/** Gives the first confinement under which Python really runs, or else what to tell the user. */
export async function findSandbox(
  request: SandboxRequest,
): Promise<{ sandbox: Sandbox } | { missing: string }> {
  const obstacles = new Map<string, string>();
  const python = await pythonFor(request, obstacles);

  for (const confinement of candidates(request, python, obstacles)) {
    try {
      return { sandbox: await tryOut(confinement) };
    } catch (error) {
      obstacles.set(confinement.kind, messageOf(error).slice(0, MAX_CAUSE_CHARS));
    }
  }
  const causes = [...obstacles].map(([subject, cause]) => `  ${subject}: ${cause}`);
  const lines = ['Code tools are off, since no sandbox works here.', ...causes];
  return { missing: [...lines, HOW_TO_GET_CODE_TOOLS].join('\n') };
}

async function pythonFor(
  { python, path, environment }: SandboxRequest,
  obstacles: Map<string, string>,
): Promise<Python | undefined> {
  try {
    return await findPython(python || 'python3', path, environment);
  } catch (error) {
    const cause = messageOf(error).slice(0, MAX_CAUSE_CHARS);
    if (python) {
      throw new InputError(
        `LILITH_PYTHON is "${python}", which does not work: ${cause}. ` +
          'Set it to a Python interpreter, or to the folder of a virtual environment.',
      );
    }
    obstacles.set('python3', cause);
    return undefined;
  }
}

/** Yields the confinements worth trying, best first, and notes what rules out the others. */
function* candidates(
  request: SandboxRequest,
  python: Python | undefined,
  obstacles: Map<string, string>,
): Generator<Confinement> {
  const { path, hidden, environment } = request;

  const bwrap = findProgram('bwrap', path);
  if (bwrap && python) {
    yield { kind: 'bubblewrap', program: bwrap, python, hidden, isOld: false };
    yield { kind: 'bubblewrap', program: bwrap, python, hidden, isOld: true };
  } else if (!bwrap && process.platform === 'linux') {
    obstacles.set('bubblewrap', 'bwrap is not on the PATH');
  }

  const sandboxExec = findProgram('sandbox-exec', path);
  if (sandboxExec && python) yield { kind: 'sandbox-exec', program: sandboxExec, python, hidden };

  const docker = findProgram('docker', path);
  if (!docker) {
    obstacles.set('docker', 'it is not on the PATH');
  } else if (request.python) {
    obstacles.set('docker', 'a container cannot run the Python that LILITH_PYTHON names');
  } else {
    const clientEnvironment = dockerClientEnvironment({ PATH: path, ...environment });
    yield { kind: 'docker', program: docker, image: DEFAULT_IMAGE, hidden, clientEnvironment };
  }

  if (request.allowUnconfined && python) yield { kind: 'unconfined', python };
}

async function tryOut(confinement: Confinement): Promise<Sandbox> {
  const { output, ending } = await withScratch((workspace) =>
    runOnce(confinement, { code: pythonScript('survey'), limits: DEFAULT_LIMITS, workspace }),
  );
  if (ending.kind === 'broken') throw new Error(ending.cause.split('\n')[0]);

  const lastLine = output.trim().split('\n').at(-1) ?? '';
  if (ending.kind !== 'exit' || ending.number !== 0) {
    throw new Error(lastLine || 'Python did not run under it');
  }
  return { ...confinement, ...Survey.parse(JSON.parse(lastLine)) };
}
