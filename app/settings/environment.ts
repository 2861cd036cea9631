import { access, constants, mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { InputError, messageOf } from '../../protocol/errors.js';
import { mendFolder, PRIVATE } from './private-home.js';

export type Environment = Record<string, string | undefined>;

/** An empty variable counts as not set. */
export function filledIn(variables: Environment): Environment {
  const entries = Object.entries(variables).map(([name, value]) => [name, value?.trim()] as const);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** No shell expands the tilde of a value in `.env`. */
export function pathOf(value: string): string {
  return resolve(value.replace(/^~(?=\/|$)/, () => homedir()));
}

/** Where Lilith keeps each kind of thing. */
export class Home {
  readonly root: string;

  constructor(environment: Environment) {
    this.root = pathOf(environment.LILITH_HOME ?? '~/.lilith');
  }

  get store(): string {
    return join(this.root, 'store');
  }

  get clusters(): string {
    return join(this.root, 'cluster');
  }

  get workspaces(): string {
    return join(this.root, 'workspaces');
  }

  get gaiaData(): string {
    return join(this.root, 'data', 'gaia');
  }

  /** Makes the home, or a private folder in it. The write that follows reports any failure. */
  async make(folder = this.root): Promise<void> {
    await mkdir(folder, { recursive: true, mode: PRIVATE }).catch(() => undefined);
    if (folder !== this.root) await mendFolder(folder);
  }

  /** So that a report or a task with nowhere to go is known before money is spent. */
  async checkWritable(): Promise<void> {
    try {
      for (const folder of [join(this.root, 'runs'), this.workspaces]) {
        await mkdir(folder, { recursive: true, mode: PRIVATE });
        await mendFolder(folder);
        await access(folder, constants.W_OK);
      }
    } catch (cause) {
      throw new InputError(`LILITH_HOME cannot be written: ${messageOf(cause)}`, { cause });
    }
  }

  run(runId: string): string {
    return join(this.root, 'runs', runId);
  }
}
