// A second thread of the child, which still runs while a parser is stuck in a loop.
import { Socket } from 'node:net';
import { parentPort } from 'node:worker_threads';
import { OVER_MEMORY_SIGNAL } from './messages.js';

const STANDARD_INPUT = 0;
const MEMORY_CHECK_MS = 20;

// The parent never writes to this pipe. It closes however the parent's process or thread ends.
new Socket({ fd: STANDARD_INPUT, writable: false })
  .on('close', () => process.kill(process.pid, 'SIGKILL'))
  .resume();

let memoryCheck: NodeJS.Timeout | undefined;

// The limit is null between jobs, so that an idle child uses no CPU.
parentPort?.on('message', (maxResidentBytes: number | null) => {
  clearInterval(memoryCheck);
  if (maxResidentBytes === null) return;
  memoryCheck = setInterval(() => {
    if (process.memoryUsage.rss() > maxResidentBytes) process.kill(process.pid, OVER_MEMORY_SIGNAL);
  }, MEMORY_CHECK_MS);
});
