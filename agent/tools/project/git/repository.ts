// The assistant's Git tools, and the one way in which they run git.
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Machine } from '../../assistant-context.js';
import { follow, isWithin } from '../../permissions/paths.js';
import { runProgram, type Finished } from '../../program.js';
import { ToolError } from '../../tool.js';

const TIME_LIMIT_MS = 60_000;
/** All that Git needs to find the user's own settings. */
const KEPT_VARIABLE = /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;
const SYSTEM_PATH = ['/usr/bin', '/bin'];

/** A repository's settings can name programs, and a read is approved by nobody. */
const START_NOTHING = [
  'core.fsmonitor=',
  'core.hooksPath=/dev/null',
  'diff.autoRefreshIndex=false',
  // Files named HEAD and config can be written unasked, so they must not make a repository.
  'safe.bareRepository=explicit',
];
const PLAIN_TEXT = ['core.quotePath=false', 'color.ui=false', 'color.status=false'];
const READ_ONLY = {
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone fetches what it lacks, by a command that its settings may name.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  LC_ALL: 'C',
};

/** To look into a submodule, Git would run again under that repository's settings. */
export const NOT_IN_SUBMODULES = '--ignore-submodules=dirty';

/** The path as Git knows it from the folder. To Git a link is a file, so the last is not followed. */
export function pathInFolder(folder: string, given: string): string {
  const whole = follow(folder, given);
  const parent = follow(folder, dirname(given));
  const path = join(parent.path, basename(given));
  if (parent.path !== parent.absolute && path.split('/')[0] !== '..') return path;
  if (whole.path !== whole.absolute) return whole.path;
  throw new ToolError(`${given} is outside the folder.`);
}

/** The part of a Git repository that lies in one folder. Nothing here changes it. */
export class Repository {
  /** The way from the top of the repository to the folder: empty, or with a final slash. */
  prefix = '';
  private readonly settings = [...START_NOTHING, ...PLAIN_TEXT];

  private constructor(
    readonly folder: string,
    private readonly machine: Machine,
    private readonly signal: AbortSignal,
  ) {}

  static async open(
    folder: string,
    machine: Machine,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<Repository> {
    const repository = new Repository(folder, machine, signal);
    const found = await repository.attempt(['rev-parse', '--is-inside-work-tree', '--show-prefix']);
    if (found.status !== 0 && !found.stderr.includes('not a git repository')) throw failure(found);
    const [, prefix] = /^true\n(.*)\n$/s.exec(found.stdout.toString()) ?? [];
    if (prefix === undefined) throw new ToolError('This folder is not in a Git repository.');
    repository.prefix = prefix;
    await repository.turnOffFilters();
    return repository;
  }

  async read(args: string[]): Promise<string> {
    const finished = await this.attempt(args);
    if (finished.status !== 0 || finished.limit) throw failure(finished);
    return finished.stdout.toString();
  }

  /** For a command with `-z`. */
  async list(args: string[]): Promise<string[]> {
    return (await this.read(args)).split('\0').slice(0, -1);
  }

  async succeeds(args: string[]): Promise<boolean> {
    return (await this.attempt(args)).status === 0;
  }

  hasCommits(): Promise<boolean> {
    return this.succeeds(['rev-parse', '--quiet', '--verify', 'HEAD']);
  }

  private attempt(args: string[]): Promise<Finished> {
    const { folder, signal } = this;
    const variables = Object.entries(this.machine.environment);
    const environment = {
      ...Object.fromEntries(variables.filter(([name]) => KEPT_VARIABLE.test(name))),
      ...READ_ONLY,
      PATH: searchPathFor(folder, this.machine),
    };
    const settings = this.settings.flatMap((setting) => ['-c', setting]);
    const command = ['git', '--no-pager', ...settings, ...args];
    return runProgram(command, { folder, environment, signal, timeLimitMs: TIME_LIMIT_MS });
  }

  /** Git has no switch for them all, so each is turned off by its name. */
  private async turnOffFilters(): Promise<void> {
    const keys = await this.list(['config', '--list', '--name-only', '-z']);
    const filters = new Set(keys.flatMap((key) => /^filter\..*\./s.exec(key) ?? []));
    for (const filter of filters) {
      if (/[=\uFFFD]/.test(filter)) {
        throw new ToolError(
          'This repository has a filter that cannot be turned off. Use run_shell.',
        );
      }
      const off = ['clean=', 'smudge=', 'process=', 'required=false'];
      this.settings.push(...off.map((setting) => filter + setting));
    }
  }
}

/** Names exactly this path, though it looks like an option or a glob. */
export function pathspecOf(path: string): string {
  return `:(literal)${path}`;
}

/** A program in the folder can be edited unasked, so it must not stand in for Git. */
function searchPathFor(folder: string, { environment }: Machine): string {
  const places = environment.PATH?.split(delimiter) ?? [];
  const elsewhere = places.filter((place) => isAbsolute(place) && !isWithin(folder, place));
  return [...elsewhere, ...SYSTEM_PATH].join(delimiter);
}

function failure({ limit, stderr }: Finished): ToolError {
  if (limit === 'time') return new ToolError(`Git took over ${TIME_LIMIT_MS / 1000} s.`);
  if (limit === 'output') return new ToolError('Git printed too much. Name a path.');
  return new ToolError(`Git failed: ${stderr.toString().trim()}`);
}
