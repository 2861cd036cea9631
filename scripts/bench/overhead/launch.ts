import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../../../../', import.meta.url));

const PROBE = fileURLToPath(import.meta.resolve('./probe.cjs'));
const TREE_PROBE = join(CHECKOUT, 'scripts/bench/overhead/probe.py');
const SAMPLE_MS = 25;
const TIME_LIMIT_MS = 20 * 60_000;
const KEPT_LOG_CHARS = 2000;

/** None of the caller's variables are passed on, so no key, proxy or tracing switch is. */
const BASE_ENVIRONMENT = {
  PATH: '/usr/local/bin:/usr/bin:/bin',
  LANGSMITH_TRACING: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  DO_NOT_TRACK: '1',
};

export interface Usage {
  /** User and system time of all threads, from the process's start to its exit. */
  cpuMs: number;
  peakBytes: number;
  /** The peak without mapped files, which the system can drop. Only Linux tells it. */
  privateBytes?: number;
}

export interface Launched {
  child: ChildProcess;
  /** Rejects, with the end of its log, unless it exits with 0. */
  ended: Promise<Usage & { output: string }>;
}

type Variables = Record<string, string>;

/** Starts `node` with these arguments, and measures it. */
export function launch(args: string[], cwd: string, env: Variables = {}): Launched {
  const child = start([process.execPath, '--require', PROBE, ...args], cwd, env);
  let privateBytes: number | undefined;
  const sampling = setInterval(() => {
    void privateBytesOf(child).then((bytes) => {
      if (bytes > (privateBytes ?? 0)) privateBytes = bytes;
    });
  }, SAMPLE_MS);
  const ended = endOf(child).finally(() => clearInterval(sampling));
  return { child, ended: ended.then((usage) => ({ ...usage, privateBytes })) };
}

/** Starts any command, and measures it together with all the processes that it starts. */
export function launchTree(command: string[], cwd: string, env: Variables = {}): Launched {
  // A login shell must not run the user's own profile.
  const child = start(['python3', TREE_PROBE, ...command], cwd, { HOME: cwd, ...env });
  return { child, ended: endOf(child) };
}

async function privateBytesOf({ pid }: ChildProcess): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return 1024 * Number(/RssAnon:\s*(\d+)/.exec(status)?.[1]);
}

function start([program = '', ...args]: string[], cwd: string, env: Variables): ChildProcess {
  return spawn(program, args, {
    cwd,
    env: { ...BASE_ENVIRONMENT, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    timeout: TIME_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
}

async function endOf(child: ChildProcess): Promise<Usage & { output: string }> {
  const streams = child.stdio.slice(1) as Readable[];
  const [[output = '', log = '', usage = '']] = await Promise.all([
    Promise.all(streams.map(text)),
    once(child, 'close'),
  ]);
  if (child.exitCode === 0) return { ...(JSON.parse(usage) as Usage), output };
  const status = child.signalCode ?? child.exitCode;
  throw new Error(`It ended with ${status}. ${log.slice(-KEPT_LOG_CHARS)}`);
}
