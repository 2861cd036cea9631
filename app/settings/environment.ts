import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { readOptionalText } from './text-file.js';

export type Environment = Record<string, string | undefined>;

/** The process's variables, over those of `.env`. An empty one counts as not set. */
export async function loadEnvironment(): Promise<Environment> {
  const fromFile = parseEnv((await readOptionalText(resolve('.env'))) ?? '') as Environment;
  const entries = Object.entries({ ...fromFile, ...process.env });
  return Object.fromEntries(entries.map(([name, value]) => [name, value?.trim() || undefined]));
}

/** Where Lilith keeps each kind of thing. */
export class Home {
  readonly root: string;

  constructor(environment: Environment) {
    // No shell expands the tilde of a value in `.env`.
    this.root = resolve(
      (environment.LILITH_HOME ?? '~/.lilith').replace(/^~(?=\/|$)/, () => homedir()),
    );
  }

  get store(): string {
    return join(this.root, 'store');
  }

  get workspaces(): string {
    return join(this.root, 'workspaces');
  }

  get gaiaData(): string {
    return join(this.root, 'data', 'gaia');
  }

  run(runId: string): string {
    return join(this.root, 'runs', runId);
  }
}
