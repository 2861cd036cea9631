import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '../../protocol/errors.js';
import { findProgram, isProgram } from './find-program.js';
import { ToolError } from './tool.js';

const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
/** How long the pipes may stay open once the program has ended. */
const DRAIN_MS = 500;
const SYSTEM_PATH = '/usr/bin:/bin';
/** The child tells the reaper its id itself, since this process may be killed as soon as it forks. */
const TELL_REAPER_AND_RUN = 'echo $$ >&3 && exec "$0" "$@" 3>&-';

/** Runs `use` in a new folder, given by its real path, and then removes the folder. */
export async function withScratch<Result>(use: (path: string) => Promise<Result>): Promise<Result> {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'lilith-code-')));
  try {
    return await use(scratch);
  } finally {
    // Code can leave a folder that will not be removed, which is no reason to lose its output.
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
  }
}

export interface ProgramOptions {
  folder: string;
  /** The program's whole environment. Its PATH finds the program. */
  environment: Record<string, string | undefined>;
  signal: AbortSignal;
  /** May be Infinity. */
  timeLimitMs: number;
  /** For both streams together. A program that writes more is stopped. The default is 16 MiB. */
  maxOutputBytes?: number;
  /** All of its standard input. */
  input?: string | Uint8Array;
  /** Takes the output as it comes, in which case none is kept. */
  onOutput?: (chunk: Buffer) => void;
}

export interface Finished {
  /** The exit status, or the name of the signal that ended it. */
  status: number | NodeJS.Signals;
  /** The limit at which it was stopped, if it was. */
  limit?: 'time' | 'output';
  /** Whether it left a process behind that held its output open. */
  leftProcesses: boolean;
  stdout: Buffer;
  stderr: Buffer;
}

/**
 * Runs a program with no terminal, and no shell reads its arguments. When this settles, or this thread dies, what the
 * program started is gone. It throws only if the program cannot start, or with the signal's reason.
 */
export async function runProgram(
  command: readonly string[],
  options: ProgramOptions,
): Promise<Finished> {
  const [program = '', ...args] = command;
  const { folder, environment, signal, input } = options;
  signal.throwIfAborted();
  const name = basename(program);
  const path = program.includes('/')
    ? [resolve(folder, program)].find(isProgram)
    : findProgram(program, environment.PATH ?? SYSTEM_PATH);
  if (!path) throw new ToolError(`${name} is not installed.`);
  const reaper = startReaper();
  try {
    const child = spawn('/bin/sh', ['-c', TELL_REAPER_AND_RUN, path, ...args], {
      cwd: folder,
      env: environment,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', reaper.input],
      // It leads a session of its own, which can be ended as a whole.
      detached: true,
    });
    await once(child, 'spawn');
    const finished = await attend(child, reaper, options);
    signal.throwIfAborted();
    return finished;
  } catch (error) {
    signal.throwIfAborted();
    throw new ToolError(`${name} could not be started: ${messageOf(error)}`);
  } finally {
    reaper.dismiss();
  }
}

async function attend(
  child: ChildProcess,
  reaper: Reaper,
  { signal, timeLimitMs, maxOutputBytes = MAX_OUTPUT_BYTES, input, onOutput }: ProgramOptions,
): Promise<Finished> {
  let limit: Finished['limit'];
  let reaped: Promise<unknown> | undefined;
  const stop = (): void =>
    void (reaped ??= reaper.reap().then(() => signalGroup(child, 'SIGKILL')));
  const stopAt = (reached: Finished['limit']): void => {
    limit ??= reached;
    stop();
  };

  let room = maxOutputBytes;
  const collect = (stream: Readable | null): Buffer[] => {
    const chunks: Buffer[] = [];
    stream?.on('data', (chunk: Buffer) => {
      const kept = chunk.subarray(0, room);
      room -= kept.length;
      if (onOutput) onOutput(kept);
      else chunks.push(kept);
      if (kept.length === chunk.length) return;
      stopAt('output');
      stream.destroy();
    });
    return chunks;
  };
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const closed = once(child, 'close');
  const deadline = timeLimitMs < Infinity ? setTimeout(stopAt, timeLimitMs, 'time') : undefined;
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  child.stdin?.on('error', () => undefined).end(input);

  const [code, killer] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  clearTimeout(deadline);
  signal.removeEventListener('abort', stop);
  const leftProcesses = !(await settlesSoon(closed));
  if (leftProcesses || signalGroup(child, 0)) stop();
  await reaped;
  for (const stream of child.stdio) stream?.destroy();

  const output = { stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
  return { status: code ?? killer, limit, leftProcesses, ...output };
}

function settlesSoon(promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    // On a busy thread the timer may be due before what has arrived is read.
    const timer = setTimeout(() => setImmediate(resolve, false), DRAIN_MS);
    void promise.then(() => resolve(true)).finally(() => clearTimeout(timer));
  });
}

/** Returns whether any process was there to get it. */
export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid !== undefined && process.kill(-pid, signal);
  } catch {
    return false;
  }
}

interface Reaper {
  input: Writable;
  reap(): Promise<unknown>;
  dismiss(): void;
}

/** A process of its own, since it must outlive this one. */
function startReaper(): Reaper {
  const script = readFileSync(new URL(import.meta.resolve('#assets/shell/reaper.sh')), 'utf8');
  const reaper = spawn('/bin/sh', ['-c', script], {
    cwd: '/',
    env: { PATH: SYSTEM_PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const ended = once(reaper, 'exit').catch(() => undefined);
  reaper.stdin.on('error', () => undefined);
  return {
    input: reaper.stdin,
    reap(): Promise<unknown> {
      reaper.stdin.end();
      return ended;
    },
    dismiss: () => void reaper.kill('SIGKILL'),
  };
}
