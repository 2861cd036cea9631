import { fork, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { bundled } from '../../bundle.js';
import { ToolError } from '../tool.js';
import { OVER_MEMORY_SIGNAL, type Reply, type Request } from './messages.js';

const MAX_HEAP_MB = 1024;
// A parser's tree lives as long as its job. With room for it, the collector seldom has to copy it.
const HEAP_FLAGS = [
  `--max-old-space-size=${MAX_HEAP_MB}`,
  '--min-semi-space-size=16',
  '--single-threaded-gc',
];
const IDLE_MS = 30_000;

/** One child process. It never keeps its parent alive: the timer of a running job does that. */
class IsolatedProcess {
  private readonly child: ChildProcess;
  private onEnd: ((outcome: Reply | Error) => void) | undefined;
  private ended = false;

  constructor() {
    this.child = fork(bundled('isolated-process'), {
      env: {},
      cwd: '/',
      execArgv: HEAP_FLAGS,
      serialization: 'advanced',
      // Standard input is the lifeline that the child's watchdog holds.
      stdio: ['pipe', 'ignore', 'ignore', 'ipc'],
      // Its own process group, which the terminal's Ctrl-C does not reach.
      detached: true,
    });
    this.child.on('message', (reply: Reply) => this.onEnd?.(reply));
    this.child.on('error', (error) => this.stop(`The parser's process failed: ${error.message}`));
    this.child.on('exit', (status, signal) => this.stop(explainExit(status, signal)));
    this.child.unref();
    this.child.channel?.unref();
    (this.child.stdin as Socket | undefined)?.unref();
  }

  get alive(): boolean {
    return !this.ended;
  }

  async run(request: Request, timeLimitMs: number, signal: AbortSignal): Promise<unknown> {
    const tooSlow = `The work took more than ${timeLimitMs / 1000} seconds and was stopped.`;
    const timer = setTimeout(() => this.stop(tooSlow), timeLimitMs);
    const cancel = (): void => this.stop();
    signal.addEventListener('abort', cancel);
    try {
      const outcome = await new Promise<Reply | Error>((resolve) => {
        this.onEnd = resolve;
        // A child that could not start has no channel, and its 'error' event is on the way.
        if (this.child.connected) this.child.send(request);
      });
      signal.throwIfAborted();
      if (outcome instanceof Error) throw outcome;
      if (outcome.kind === 'threw') throw new ToolError(outcome.message);
      return outcome.output;
    } finally {
      this.onEnd = undefined;
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    }
  }

  /** Ends the process, and fails its running job with `cause`. */
  stop(cause = 'The work was stopped.'): void {
    if (this.ended) return;
    this.ended = true;
    if (this.child.pid !== undefined) this.child.kill('SIGKILL');
    this.onEnd?.(new ToolError(cause));
  }
}

function explainExit(status: number | null, signal: NodeJS.Signals | null): string {
  // V8 aborts when its heap is full.
  if (signal === OVER_MEMORY_SIGNAL || signal === 'SIGABRT') {
    return 'The work needed too much memory and was stopped.';
  }
  return `The parser crashed (${signal ?? `exit status ${status}`}).`;
}

/** Lends out at most `size` processes at once, first come first served, and reuses them. */
export class Pool {
  private readonly idle: { child: IsolatedProcess; retirement: NodeJS.Timeout }[] = [];
  private readonly waiting = new Set<() => void>();
  private freePlaces: number;

  constructor(size: number) {
    this.freePlaces = size;
  }

  async lend<T>(use: (child: IsolatedProcess) => Promise<T>, signal: AbortSignal): Promise<T> {
    await this.takePlace(signal);
    let child: IsolatedProcess | undefined;
    try {
      signal.throwIfAborted();
      child = this.takeIdle() ?? new IsolatedProcess();
      return await use(child);
    } finally {
      if (child?.alive) this.keep(child);
      this.givePlace();
    }
  }

  private async takePlace(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.freePlaces > 0) {
      this.freePlaces--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const admit = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      const leave = (): void => {
        this.waiting.delete(admit);
        reject(signal.reason as Error);
      };
      this.waiting.add(admit);
      signal.addEventListener('abort', leave, { once: true });
    });
  }

  private givePlace(): void {
    const [admit] = this.waiting;
    if (admit) {
      this.waiting.delete(admit);
      admit();
    } else {
      this.freePlaces++;
    }
  }

  private takeIdle(): IsolatedProcess | undefined {
    for (let kept = this.idle.pop(); kept; kept = this.idle.pop()) {
      clearTimeout(kept.retirement);
      if (kept.child.alive) return kept.child;
    }
    return undefined;
  }

  private keep(child: IsolatedProcess): void {
    this.idle.push({ child, retirement: setTimeout(() => child.stop(), IDLE_MS).unref() });
  }
}
