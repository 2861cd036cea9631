import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { SizeLimit } from '../workspace.js';
import type { Limits, Python } from './sandbox.js';

/** Where code finds its folders under bubblewrap and Docker. */
export const INSIDE: Folders = { workspace: '/workspace', scratch: '/tmp/run' };

const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin';

const MAX_TEMPORARY_ENTRIES = 100_000;

type Script = 'describe' | 'interpreter' | 'shell' | 'survey' | 'monitor';

export function pythonScript(name: Script): string {
  return readFileSync(new URL(import.meta.resolve(`#assets/python/${name}.py`)), 'utf8');
}

export interface Folders {
  workspace: string;
  /** Holds the code's own files, and is its home and temporary folder. It ends with the interpreter. */
  scratch: string;
}

/** Where an interpreter works, and within what. */
export interface Job {
  limits: Limits;
  /** The workspace's real path on this machine. */
  workspace: string;
  workspaceLimit?: SizeLimit;
}

export type Command = [program: string, ...args: string[]];

/** How to start a job's monitor under one kind of confinement. */
export interface Launch {
  command: Command;
  environment: Record<string, string>;
  /** Ends the job, where killing the command would not. */
  killCommand?: Command;
  /** A folder on this machine, to be removed afterwards. */
  scratch?: string;
}

/** The whole environment of the code. */
export function codeEnvironment(folders: Folders, python?: Python): Record<string, string> {
  return {
    PATH: python ? `${dirname(python.executable)}:${SYSTEM_PATH}` : SYSTEM_PATH,
    HOME: folders.scratch,
    TMPDIR: folders.scratch,
    USER: 'sandbox',
    LANG: 'C.UTF-8',
    PYTHONPATH: folders.workspace,
    PYTHONUTF8: '1',
    // What was printed must not be lost in a buffer when a limit stops the code.
    PYTHONUNBUFFERED: '1',
    // A module rewritten within the second, at the same size, would be read from a stale cache.
    PYTHONDONTWRITEBYTECODE: '1',
    MPLBACKEND: 'Agg',
    // Numerical libraries reserve memory for each core, which on a large machine is all there is.
    OPENBLAS_NUM_THREADS: '1',
    OMP_NUM_THREADS: '1',
    ...(python?.userBase && { PYTHONUSERBASE: python.userBase }),
  };
}

interface Monitor {
  executable: string;
  scratch: string;
  /** A command that the code's interpreter runs under, and the monitor does not. */
  wrapper?: Command;
  /** Temporary folders whose size the system does not limit. */
  unlimited?: string[];
}

/** Starts assets/python/monitor.py, which takes each call from its standard input. */
export function monitorCommand({ limits, workspaceLimit }: Job, monitor: Monitor): Command {
  const { executable, scratch, wrapper = [], unlimited = [] } = monitor;
  const numbers = [limits.outputBytes, limits.memoryBytes, limits.fileBytes, limits.processes];
  const watched = [
    ...(workspaceLimit ? [['workspace', workspaceLimit.bytes, workspaceLimit.entries, '.']] : []),
    ...unlimited.map((folder) => ['disk', limits.tmpBytes, MAX_TEMPORARY_ENTRIES, folder]),
  ];
  const args = [...numbers, watched.length, ...watched.flat()].map(String);
  // Isolated (-I), so that no module in the workspace can stand in for one that the monitor uses.
  const start = ['-I', '-S', '-c', pythonScript('monitor'), pythonScript('interpreter')];
  const script = join(scratch, 'interpreter.py');
  return [executable, ...start, ...args, script, ...wrapper, executable];
}
