import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { signalGroup } from '../program.js';
import { ToolError } from '../tool.js';
import { launchInBubblewrap } from './bubblewrap.js';
import { launchInDocker } from './docker.js';
import { codeEnvironment, monitorCommand, type Job, type Launch } from './launch.js';
import { sandboxExecWrapper } from './sandbox-exec.js';
import type { Confinement } from './sandbox.js';

/** The monitor keeps the time itself. This much more allows for a container's start. */
const START_ALLOWANCE_MS = 15_000;
/** How long a monitor has to end by itself, once asked. */
const STOP_GRACE_MS = 2_000;
const MAX_COMPLAINT_CHARS = 4_000;
const REPLY = /^(?:(exit|signal) (\d+)|([a-z]+)) (kept|gone) (\d+)\n/m;

export type LimitName = 'time' | 'memory' | 'processes' | 'output' | 'workspace' | 'disk';

type Ending =
  | { kind: 'exit' | 'signal'; number: number }
  | { kind: 'limit'; limit: LimitName }
  | { kind: 'broken'; cause: string };

export interface Outcome {
  /** Standard output and standard error, in the order written. */
  output: string;
  ending: Ending;
  /** Whether the interpreter, with its variables, can take another call. */
  isKept: boolean;
}

/** A confined Python. This talks to its assets/python/monitor.py, and kills one that fails. */
export class Interpreter {
  /** Resolves once all its processes are gone, whatever ended them. */
  readonly ended: Promise<void>;
  /** False from the moment that it is known to be ending. */
  isAlive = true;
  private readonly launch: Launch;
  private readonly child: ChildProcessWithoutNullStreams;
  private complaint = '';
  private grace: NodeJS.Timeout | undefined;
  private onOutput: ((chunk: Buffer) => void) | undefined;
  private onEnd: (() => void) | undefined;

  constructor(
    confinement: Confinement,
    private readonly job: Job,
  ) {
    const { command, environment, scratch } = (this.launch = launchOf(confinement, job));
    const [program, ...args] = command;
    // Detached, it has no terminal whose Ctrl-C could reach it, and leads a group that can be killed.
    const child = spawn(program, args, { cwd: job.workspace, env: environment, detached: true });
    this.child = child;
    child.on('error', ({ message }) => this.complain(message));
    // Node makes no pipes when it has run out of descriptors.
    if (!child.stdin) throw new ToolError('The sandbox failed: too many files are open.');
    child.once('exit', () => {
      signalGroup(child, 'SIGKILL');
      void this.close();
    });
    this.ended = new Promise((resolve) => child.once('close', resolve)).then(async () => {
      this.isAlive = false;
      clearTimeout(this.grace);
      // Code can leave a folder that will not be removed, which is no reason to lose its output.
      if (scratch) await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
      this.onEnd?.();
    });
    // A monitor that never started takes no input, and its complaint says why.
    child.stdin.on('error', () => undefined);
    child.stdout.on('data', (chunk: Buffer) => this.onOutput?.(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.complain(text));
  }

  /** When this settles, the interpreter and all that it started are paused or gone. */
  async run(code: string, seconds: number, signal?: AbortSignal): Promise<Outcome> {
    signal?.throwIfAborted();
    const stop = (): void => void this.close();
    let isLate = false;
    const ms = Math.ceil(seconds * 1000);
    const deadline = setTimeout(() => {
      isLate = true;
      stop();
    }, ms + START_ALLOWANCE_MS);
    signal?.addEventListener('abort', stop);

    this.child.stdin.write(`${Buffer.byteLength(code)} ${ms}\n${code}`);
    const reply = await this.nextReply();
    clearTimeout(deadline);
    signal?.removeEventListener('abort', stop);

    const isKept = this.isAlive && reply?.isKept === true;
    if (!isKept) await this.close();
    signal?.throwIfAborted();
    if (reply) return { ...reply, isKept };
    const cause = this.complaint.trim() || 'it ended without a word';
    const ending: Ending = isLate ? { kind: 'limit', limit: 'time' } : { kind: 'broken', cause };
    return { output: '', ending, isKept };
  }

  close(): Promise<void> {
    if (this.isAlive) {
      this.isAlive = false;
      this.child.stdin.destroy();
      this.grace = setTimeout(() => this.abandon(), STOP_GRACE_MS);
    }
    return this.ended;
  }

  /** Undefined if the monitor ends first. */
  private nextReply(): Promise<Outcome | undefined> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let line: RegExpExecArray | null = null;
    return new Promise<Outcome | undefined>((resolve) => {
      this.onEnd = () => resolve(undefined);
      this.onOutput = (chunk) => {
        chunks.push(chunk);
        bytes += chunk.length;
        // Code that has got at the monitor's output must not fill this process's memory.
        if (bytes > 2 * this.job.limits.outputBytes) return resolve(undefined);
        line ??= REPLY.exec(Buffer.concat(chunks).toString('latin1', 0, MAX_COMPLAINT_CHARS));
        if (!line) return;
        const [{ length }, kind, number, limit, fate, size] = line;
        const start = line.index + length;
        if (bytes < start + Number(size)) return;
        const ending = limit ? { kind: 'limit', limit } : { kind, number: Number(number) };
        const output = Buffer.concat(chunks).toString('utf8', start);
        resolve({ output, ending: ending as Ending, isKept: fate === 'kept' });
      };
    }).finally(() => (this.onOutput = this.onEnd = undefined));
  }

  private complain(text: string): void {
    this.complaint = (this.complaint + text).slice(0, MAX_COMPLAINT_CHARS);
  }

  private abandon(): void {
    const { child } = this;
    const { killCommand, environment } = this.launch;
    if (child.exitCode === null && child.signalCode === null) {
      signalGroup(child, 'SIGKILL');
      if (killCommand) {
        const [program, ...args] = killCommand;
        execFile(program, args, { env: environment, timeout: START_ALLOWANCE_MS }, () => undefined);
      }
    }
    // A process that got away may still hold the other ends. What has arrived is read first.
    setImmediate(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    });
  }
}

/** Runs code in an interpreter of its own. When this settles, all that it started is gone. */
export async function runOnce(
  confinement: Confinement,
  { code, ...job }: Job & { code: string },
  signal?: AbortSignal,
): Promise<Outcome> {
  const interpreter = new Interpreter(confinement, job);
  try {
    return await interpreter.run(code, job.limits.seconds, signal);
  } finally {
    await interpreter.close();
  }
}

function launchOf(confinement: Confinement, job: Job): Launch {
  if (confinement.kind === 'bubblewrap') return launchInBubblewrap(confinement, job);
  if (confinement.kind === 'docker') return launchInDocker(confinement, job);

  // The others have no file system of their own, so code sees this machine's paths.
  const { python } = confinement;
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'lilith-code-')));
  const folders = { workspace: job.workspace, scratch };
  const wrapper =
    confinement.kind === 'sandbox-exec' ? sandboxExecWrapper(confinement, folders) : undefined;
  const monitor = { executable: python.executable, scratch, wrapper, unlimited: [scratch] };
  const environment = codeEnvironment(folders, python);
  return { command: monitorCommand(job, monitor), environment, scratch };
}
