import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A process id alone will not do: the system hands it out again. */
export interface ProcessIdentity {
  pid: number;
  started: string | undefined;
}

export function thisProcess(): ProcessIdentity {
  return { pid: process.pid, started: startOf(process.pid) };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return started === undefined ? exists(pid) : startOf(pid) === started;
}

/** When the process started, or undefined if it is gone or only waits to be reaped. */
function startOf(pid: number): string | undefined {
  const [state, started] = process.platform === 'linux' ? askProc(pid) : askPs(pid);
  return state?.startsWith('Z') ? undefined : started;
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
