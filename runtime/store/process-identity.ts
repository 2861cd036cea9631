import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A process id alone will not do: the system hands it out again. */
export interface ProcessIdentity {
  pid: number;
  started: string | undefined;
}

let own: ProcessIdentity | undefined;

export function thisProcess(): ProcessIdentity {
  return (own ??= { pid: process.pid, started: startOf(process.pid) });
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return started === undefined ? exists(pid) : startOf(pid) === started;
}

/** By Ctrl-Z or SIGSTOP. */
export function isStopped({ pid }: ProcessIdentity): boolean {
  return ask(pid)[0]?.startsWith('T') ?? false;
}

/** When the process started, or undefined if it is gone or only waits to be reaped. */
function startOf(pid: number): string | undefined {
  const [state, started] = ask(pid);
  return state?.startsWith('Z') ? undefined : started;
}

/** The process's state and the time of its start. */
function ask(pid: number): (string | undefined)[] {
  return process.platform === 'linux' ? askProc(pid) : askPs(pid);
}

const START_TIME_FIELD = 19;

function askProc(pid: number): (string | undefined)[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return [fields[0], `${boot} ${fields[START_TIME_FIELD]}`];
  } catch {
    return [];
  }
}

function askPs(pid: number): string[] {
  const { status, stdout } = spawnSync('/bin/ps', ['-o', 'stat=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { TZ: 'UTC', LC_ALL: 'C' },
  });
  if (status !== 0) return [];
  const [state = '', ...date] = stdout.trim().split(/\s+/);
  return [state, date.join(' ')];
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
