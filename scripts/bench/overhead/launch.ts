import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../../../../', import.meta.url));

const PROBE = fileURLToPath(import.meta.resolve('./probe.cjs'));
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
}

export interface Launched {
  child: ChildProcess;
  /** Rejects, with the end of its log, unless it exits with 0. */
  ended: Promise<Usage & { output: string }>;
}

/** Starts `node` with these arguments, and measures it. */
export function launch(args: string[], cwd: string, env: Record<string, string> = {}): Launched {
  const child = spawn(process.execPath, ['--require', PROBE, ...args], {
    cwd,
    env: { ...BASE_ENVIRONMENT, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    timeout: TIME_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  return { child, ended: endOf(child) };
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
