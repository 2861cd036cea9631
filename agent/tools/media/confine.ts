import { onlyFolder } from '../code/bubblewrap.js';
import type { Command } from '../code/launch.js';
import { DEFAULT_LIMITS } from '../code/sandbox.js';
import { findProgram } from '../find-program.js';
import { withScratch } from '../program.js';
import { runChecked, type Output, type Run } from './program.js';
import type { Program } from './settings.js';

const LIMITS = [
  `--data=${DEFAULT_LIMITS.memoryBytes}`,
  `--fsize=${DEFAULT_LIMITS.fileBytes}`,
  '--core=0',
];

/** A command that a program runs under, if its own program is on the PATH. */
interface Guard {
  name: 'prlimit' | 'bwrap';
  options(folder: string): string[];
}

const GUARDS: Guard[] = [
  { name: 'prlimit', options: () => LIMITS },
  { name: 'bwrap', options: onlyFolder },
];

const working = new WeakMap<Program, Promise<Guard[]>>();

/** For a program that parses an untrusted file, and needs nothing but its folder. */
export async function runConfined(program: Program, args: string[], run: Run): Promise<Output> {
  const guards = await guardsOf(program);
  return runChecked(program, args, { ...run, wrapper: wrapperOf(guards, program, run.folder) });
}

/** Those under which the program really starts. Its libraries may lie where they are hidden. */
export function guardsOf(program: Program): Promise<Guard[]> {
  const guards = working.get(program) ?? withScratch((folder) => tryGuards(program, folder));
  working.set(program, guards);
  return guards;
}

async function tryGuards(program: Program, folder: string): Promise<Guard[]> {
  const { signal } = new AbortController();
  for (const guards of [GUARDS, ...GUARDS.toReversed().map((guard) => [guard])]) {
    try {
      const wrapper = wrapperOf(guards, program, folder);
      await runChecked(program, ['-h'], { folder, signal, wrapper });
      return guards;
    } catch {
      // Fewer may work.
    }
  }
  return [];
}

function wrapperOf(guards: Guard[], { environment }: Program, folder: string): string[] {
  return guards.flatMap((guard): Command => {
    const path = findProgram(guard.name, environment.PATH ?? '');
    if (!path) throw new Error(`${guard.name} is not on the PATH`);
    return [path, ...guard.options(folder), '--'];
  });
}
