import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstat, rm } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { codeOf } from '../../../protocol/errors.js';
import { bundled } from '../../bundle.js';
import type { Program } from '../media/settings.js';
import { ToolError } from '../tool.js';
import type { Calls, Launch, Reply } from './messages.js';

/** Every thread of this process has the same name for it, and no other process has. */
const SOCKET_NAME = `lilith-${process.pid}-${Math.round(performance.timeOrigin).toString(36)}.sock`;
/** The browser's process may end, being idle, just as a thread connects. */
const ATTEMPTS = 3;

let starting: Promise<void> | undefined;

/** A line to the browser's process. What it opened there is closed with it, however it ends. */
export class Connection {
  private readonly waiting: ((reply: Reply) => void)[] = [];

  private constructor(private readonly socket: Socket) {
    createInterface(socket)
      .on('line', (line) => this.waiting.shift()?.(JSON.parse(line) as Reply))
      .on('error', () => undefined);
    socket.unref().once('close', () => {
      for (const answer of this.waiting.splice(0)) answer({ error: 'The browser has stopped.' });
    });
  }

  /** Starts the browser's process, unless some thread already has. */
  static async open(chromium: Program): Promise<Connection> {
    const socketPath = join(tmpdir(), SOCKET_NAME);
    for (let attempt = 1; ; attempt++) {
      try {
        const { uid } = await lstat(socketPath);
        if (uid !== process.getuid?.()) throw new Error(`${socketPath} is another user's.`);
        const socket = connect(socketPath);
        await once(socket, 'connect');
        return new Connection(socket);
      } catch (error) {
        const code = codeOf(error);
        if (code !== 'ENOENT' && code !== 'ECONNREFUSED') throw error;
        if (attempt === ATTEMPTS) {
          const fix = 'TMPDIR must be a folder that can be written, with a short path.';
          throw new ToolError(`The browser's process did not listen at ${socketPath}. ${fix}`);
        }
        // A process that was killed leaves its socket behind.
        if (code === 'ECONNREFUSED') await rm(socketPath, { force: true });
        await (starting ??= start({ socketPath, chromium }).finally(() => (starting = undefined)));
      }
    }
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  /** An abort closes the window, since nothing else stops a script that never ends. */
  async call<Name extends keyof Calls>(
    name: Name,
    input: Parameters<Calls[Name]>[0],
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (signal.aborted) this.close();
    signal.throwIfAborted();
    if (!this.isOpen) throw new ToolError('The browser has stopped.');
    const close = (): void => this.close();
    signal.addEventListener('abort', close);
    this.socket.ref().write(`${JSON.stringify({ name, input })}\n`);
    const { output, error } = await new Promise<Reply>((resolve) => this.waiting.push(resolve));
    signal.removeEventListener('abort', close);
    if (this.waiting.length === 0) this.socket.unref();
    signal.throwIfAborted();
    if (error !== undefined) throw new ToolError(error);
    return output as Awaited<ReturnType<Calls[Name]>>;
  }

  close(): void {
    this.socket.destroy();
  }
}

/** Resolves once the process listens, or has found that another thread's does. */
async function start(launch: Launch): Promise<void> {
  const child = spawn(process.execPath, [fileURLToPath(bundled('browser'))], {
    env: { ...launch.chromium.environment, TMPDIR: tmpdir() },
    cwd: '/',
    // Standard input closes when this thread ends, in whatever way.
    stdio: ['pipe', 'pipe', 'ignore'],
    // In a process group of its own, it can still clean up when Lilith's group is killed.
    detached: true,
  });
  child.stdin.on('error', () => undefined).write(`${JSON.stringify(launch)}\n`);
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  child.stdout.destroy();
  (child.stdin as Socket).unref();
  child.unref();
}
