import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';

/** Given again, these would throw away or repeat what this session did. */
const ONE_TIME_FLAGS = ['--force', '--rerun-failed'];

/** The command line that was given, changed so that it resumes the run. */
export function resumeCommand(runId: string): string {
  const args = process.argv.slice(2).filter((arg) => !ONE_TIME_FLAGS.includes(arg));
  if (!args.some((arg) => /^--run-id(=|$)/.test(arg))) args.push('--run-id', runId);
  return [programName(), ...args].map(quoteForShell).join(' ');
}

function programName(): string {
  const program = realpathSync(process.argv[1] ?? '');
  // npm and npx lend the command a PATH that the user's shell does not have.
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'));
  const candidates = folders.map((folder) => join(folder, 'lilith'));
  if (candidates.some((path) => existsSync(path) && realpathSync(path) === program)) {
    return 'lilith';
  }
  const fromHere = relative('.', program);
  return fromHere.startsWith('..') ? program : `./${fromHere}`;
}

function quoteForShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
