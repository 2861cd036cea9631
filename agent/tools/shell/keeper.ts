// The entry of a process that keeps one background command, and outlives Lilith.
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../../protocol/errors.js';
import { thisProcess } from '../../../runtime/store/process-identity.js';
import { runProgram } from '../program.js';
import { endingOf, shellCommand } from './command.js';
import type { JobRecord, Order } from './jobs.js';

const KEPT_BYTES = 16_000;
const MAX_OUTPUT_BYTES = 2 ** 30;
const SAVE_DELAY_MS = 100;

process.once('message', (order: Order) => void keep(order));

async function keep({ file, command, ...options }: Order): Promise<void> {
  const stopping = new AbortController();
  process.on('SIGTERM', () => stopping.abort());
  const record: JobRecord = { command, keeper: thisProcess(), output: '', bytes: 0 };
  let tail = Buffer.alloc(0);
  let saving: NodeJS.Timeout | undefined;

  function save(): void {
    clearTimeout(saving);
    saving = undefined;
    const text = JSON.stringify({ ...record, output: tail.toString() });
    writeFileAtomic.sync(file, text, { mode: 0o600, fsync: false });
  }
  function onOutput(chunk: Buffer): void {
    record.bytes += chunk.length;
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
    saving ??= setTimeout(save, SAVE_DELAY_MS);
  }

  save();
  process.send?.('begun', () => undefined);
  const all = { ...options, signal: stopping.signal, maxOutputBytes: MAX_OUTPUT_BYTES, onOutput };
  record.ending = await runProgram(keptAlive(command), all).then(
    (finished) => endingOf(finished, all),
    (error) => (stopping.signal.aborted ? 'was stopped' : `failed: ${messageOf(error)}`),
  );
  save();
}

/** Models end a background command with `&` as well, and it must not be stopped for that. */
function keptAlive(command: string): string[] {
  return shellCommand(/[^&]&\s*$/.test(command) ? `${command}\nwait $!` : command);
}
