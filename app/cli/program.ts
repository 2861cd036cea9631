import { CommanderError, type Command } from 'commander';
import { InputError, messageOf } from '../../protocol/errors.js';
import { isDiskFull } from '../../runtime/errors.js';
import { pageDamaged } from '../../runtime/store/damage.js';
import { flushTraces, startTracing } from '../host/telemetry/tracing.js';
import { EXIT, say, type ExitCode } from './output.js';

const LINGER_MS = 500;

/** Runs a program that was made with `exitOverride`, and turns what it throws into an exit status. */
export async function runProgram(program: Command): Promise<void> {
  // A reader that has gone, as `head` does, is no reason to lose a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  process.stdout.once('error', failIfResultIsLost);
  // A file size limit must fail a write, and not end the process.
  process.on('SIGXFSZ', () => {});
  try {
    await startTracing(say);
    await parseWithTrust(program);
  } catch (error) {
    process.exitCode = explain(error, program.name());
  }
  await flushTraces();
  // A plugin may have left a timer or a connection open. What was printed must get out first.
  process.stdout.write('', () => setTimeout(() => process.exit(), LINGER_MS).unref());
}

/** A command reads its settings before it acts, so it can start again once they are trusted. */
async function parseWithTrust(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { askForTrust } = await import('./trust/question.js');
    if (!(await askForTrust(error))) throw error;
    await parseWithTrust(program);
  }
}

function failIfResultIsLost(error: Error): void {
  if (!isDiskFull(error)) return;
  say(`The result could not be written: ${error.message}`);
  process.once('exit', () => (process.exitCode = EXIT.stopped));
}

function explain(error: unknown, programName: string): ExitCode {
  // Commander has printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.wrongInput;
  say(`${programName}: ${messageOf(pageDamaged(error) ?? error)}`);
  return error instanceof InputError ? EXIT.wrongInput : EXIT.stopped;
}
