import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { messageOf } from '../../../protocol/errors.js';
import { signalGroup, withScratch } from '../program.js';
import { launchInBubblewrap } from './bubblewrap.js';
import { launchInDocker } from './docker.js';
import { codeEnvironment, wardenCommand, type Job, type Launch } from './launch.js';
import { sandboxExecWrapper } from './sandbox-exec.js';
import type { Confinement, SandboxExec, Unconfined } from './sandbox.js';

/** The warden keeps the time itself. This much more allows for a container's start. */
const START_ALLOWANCE_MS = 15_000;
/** How long a warden has to end by itself, once asked. */
const STOP_GRACE_MS = 2_000;
const MAX_REPORT_CHARS = 4_000;
const REPORT = /^ended: (?:(exit|signal) (\d+)|(time|memory|processes|workspace|disk))$/m;

export type LimitName = 'time' | 'memory' | 'processes' | 'output' | 'workspace' | 'disk';

type Ending =
  | { kind: 'exit' | 'signal'; number: number }
  | { kind: 'limit'; limit: LimitName }
  | { kind: 'broken'; cause: string };

export interface Outcome {
  /** Standard output and standard error, in the order written. */
  output: string;
  ending: Ending;
}

/** Talks to assets/python/warden.py, and kills it if it does not do its job. */
async function runWarden(launch: Launch, job: Job, signal?: AbortSignal): Promise<Outcome> {
  signal?.throwIfAborted();
  const [program, ...args] = launch.command;
  // Detached, it has no terminal whose Ctrl-C could reach it, and leads a group that can be killed.
  const child = spawn(program, args, {
    cwd: job.workspace,
    env: launch.environment,
    detached: true,
  });
  try {
    await once(child, 'spawn');
  } catch (error) {
    return { output: '', ending: { kind: 'broken', cause: messageOf(error) } };
  }

  let limit: LimitName | undefined;
  let grace: NodeJS.Timeout | undefined;
  const stop = (): void => {
    child.stdin.destroy();
    grace ??= setTimeout(() => abandon(child, launch), STOP_GRACE_MS);
  };
  const stopAt = (reached: LimitName): void => {
    limit ??= reached;
    stop();
  };
  const deadline = setTimeout(stopAt, job.limits.seconds * 1000 + START_ALLOWANCE_MS, 'time');
  const output = collect(child.stdout, job.limits.outputChars, () => stopAt('output'));
  const report = collect(child.stderr, MAX_REPORT_CHARS);
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  child.once('exit', () => {
    signalGroup(child, 'SIGKILL');
    stop();
  });

  // A warden that never started takes no input, and its report says why.
  child.stdin.on('error', () => undefined).write(job.code);
  await once(child, 'close');

  clearTimeout(deadline);
  clearTimeout(grace);
  signal?.removeEventListener('abort', stop);
  signal?.throwIfAborted();
  return { output: output(), ending: limit ? { kind: 'limit', limit } : endingIn(report()) };
}

/** Keeps the first `maxChars` of a stream, and throws the rest away as it comes. */
function collect(stream: Readable, maxChars: number, onOverflow?: () => void): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const room = maxChars - text.length;
    text += chunk.slice(0, room);
    if (chunk.length > room) onOverflow?.();
  });
  return () => text;
}

function endingIn(report: string): Ending {
  const [, kind, number, limit] = REPORT.exec(report) ?? [];
  if (kind === 'exit' || kind === 'signal') return { kind, number: Number(number) };
  if (limit) return { kind: 'limit', limit: limit as LimitName };
  return { kind: 'broken', cause: report.trim() || 'it ended without a word' };
}

function abandon(child: ChildProcess, { killCommand, environment }: Launch): void {
  if (child.exitCode === null && child.signalCode === null) {
    signalGroup(child, 'SIGKILL');
    if (killCommand) {
      const [program, ...args] = killCommand;
      execFile(program, args, { env: environment, timeout: START_ALLOWANCE_MS }, () => undefined);
    }
  }
  // A process that got away may still hold the other ends. What has arrived is read first.
  setImmediate(() => {
    child.stdout?.destroy();
    child.stderr?.destroy();
  });
}

/** Runs the job's code. When this settles, the processes that it started are gone. */
export function execute(
  confinement: Confinement,
  job: Job,
  signal?: AbortSignal,
): Promise<Outcome> {
  switch (confinement.kind) {
    case 'bubblewrap':
      return runWarden(launchInBubblewrap(confinement, job), job, signal);
    case 'docker':
      return runWarden(launchInDocker(confinement, job), job, signal);
    default:
      return executeOnHost(confinement, job, signal);
  }
}

/** These confinements have no file system of their own, so code sees this machine's paths. */
function executeOnHost(
  confinement: SandboxExec | Unconfined,
  job: Job,
  signal?: AbortSignal,
): Promise<Outcome> {
  return withScratch((scratch) => {
    const { python } = confinement;
    const folders = { workspace: job.workspace, scratch };
    const wrapper =
      confinement.kind === 'sandbox-exec' ? sandboxExecWrapper(confinement, folders) : undefined;
    const command = wardenCommand(job, {
      executable: python.executable,
      scratch,
      wrapper,
      unlimited: [scratch],
    });
    return runWarden({ command, environment: codeEnvironment(folders, python) }, job, signal);
  });
}
