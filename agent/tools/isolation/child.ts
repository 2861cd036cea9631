// The entry of a child process, which runs one job at a time.
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { bundled } from '../../bundle.js';
import { messageOf } from '../../../protocol/errors.js';
import type { Reply, Request } from './messages.js';

const watchdog = new Worker(bundled('watchdog'));

// A child often ends after a few jobs, and optimising their code early costs more than it saves.
// Set here, a flag that a later V8 lacks is ignored. On the command line it would be fatal.
const COMPILER_FLAGS = '--interrupt-budget=1000000 --no-turbo-inlining';
watchdog.once('online', () => setFlagsFromString(COMPILER_FLAGS));

process.on('message', (request: Request) => void serve(request));

async function serve({ module, name, input, maxResidentBytes }: Request): Promise<void> {
  watchdog.postMessage(maxResidentBytes);
  try {
    const exports = (await import(module)) as Record<string, (input: unknown) => unknown>;
    const job = exports[name];
    if (typeof job !== 'function') throw new Error(`The module exports no function "${name}".`);
    reply({ kind: 'returned', output: await job(input) });
  } catch (error) {
    reply({ kind: 'threw', message: messageOf(error) });
  }
  watchdog.postMessage(null);
}

function reply(message: Reply): void {
  process.send?.(message);
}
