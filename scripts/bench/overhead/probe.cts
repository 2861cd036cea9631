// Preloaded into each measured process. At its exit, it reports what all its threads have used.
const { existsSync, readFileSync, writeSync } = process.getBuiltinModule('node:fs');
const { isMainThread } = process.getBuiltinModule('node:worker_threads');

const REPORT_FD = 3;
const STATUS = '/proc/self/status';

/** On Linux, `maxRSS` starts from the parent's size. */
function peakKibibytes(): number {
  if (!existsSync(STATUS)) return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))?.[1]);
}

function report(): void {
  const { user, system } = process.cpuUsage();
  const usage = { cpuMs: (user + system) / 1000, peakBytes: 1024 * peakKibibytes() };
  writeSync(REPORT_FD, JSON.stringify(usage));
}

if (isMainThread) process.on('exit', report);
