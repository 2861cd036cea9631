import { CommanderError, type Command } from 'commander';
import { InputError, messageOf } from '../../protocol/errors.js';
import { EXIT, say } from './output.js';

/** Runs a program that was made with `exitOverride`, and turns what it throws into an exit status. */
export async function runProgram(program: Command): Promise<void> {
  // A reader that has gone, as `head` does, is no reason to lose a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.wrongInput;
      return;
    }
    say(`${program.name()}: ${messageOf(error)}`);
    process.exitCode = error instanceof InputError ? EXIT.wrongInput : EXIT.stopped;
  }
}
