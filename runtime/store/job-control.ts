// A process that stops or exits in the middle of a write would hold up every other on its home.
import { spawn } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { isStopped, type ProcessIdentity } from './process-identity.js';

/** Ctrl-Z must work even on a process that is itself waiting for the store. */
const MAX_PREPARE_MS = 2000;

export interface Stoppable {
  /** Gives up what other processes may need. */
  prepare(): Promise<void>;
  resume(): void;
  isWriting(): boolean;
}

const stoppables = new Set<Stoppable>();
let stopping: Promise<void> | undefined;

/** Until the function that it returns is called, Ctrl-Z first prepares `stoppable`. */
export function prepareForStops(stoppable: Stoppable): () => void {
  if (stoppables.size === 0) process.on('SIGTSTP', onSignal).on('exit', onExit);
  stoppables.add(stoppable);
  return () => {
    stoppables.delete(stoppable);
    if (stoppables.size === 0) process.off('SIGTSTP', onSignal).off('exit', onExit);
  };
}

/** Stops the process, or with 0 its whole group, as Ctrl-Z does. Resolves once it goes on. */
export function stopJob(pid: number): Promise<void> {
  return (stopping ??= stop(pid).finally(() => (stopping = undefined)));
}

export function sayWaitingFor(other: ProcessIdentity, doing: string): void {
  const { pid } = other;
  const fix = ` and is stopped. Resume it (fg, or kill -CONT ${pid}) or end it (kill -9 ${pid})`;
  process.stderr.write(
    `Waiting for process ${pid}, which ${doing}${isStopped(other) ? fix : ''}.\n`,
  );
}

function onSignal(): void {
  // A program that embeds Lilith, and listens too, decides for itself whether to stop.
  if (process.listenerCount('SIGTSTP') === 1) void stopJob(process.pid);
}

/**
 * Node's exit waits for LMDB's thread, which may be waiting for JavaScript with the write lock held.
 * So a child kills this process if it is still there after two seconds.
 */
function onExit(): void {
  if (![...stoppables].some((each) => each.isWriting())) return;
  spawn('/bin/sh', ['-c', '(sleep 2; kill -9 "$0") & read _; kill $!', String(process.pid)], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
}

async function stop(pid: number): Promise<void> {
  const prepared = [...stoppables];
  let isWanted = true;
  const onContinue = (): void => void (isWanted = false);
  process.on('SIGCONT', onContinue);
  const tooLate = delay(MAX_PREPARE_MS, undefined, { ref: false });
  await Promise.race([Promise.allSettled(prepared.map((each) => each.prepare())), tooLate]);
  process.off('SIGCONT', onContinue).off('SIGTSTP', onSignal);
  // With no listener, the signal stops the process here.
  if (isWanted) process.kill(pid, 'SIGTSTP');
  if (stoppables.size > 0) process.on('SIGTSTP', onSignal);
  for (const each of prepared) each.resume();
}
