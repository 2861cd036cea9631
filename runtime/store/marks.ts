import { closeSync, openSync, readdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { ifPossible } from '../../protocol/errors.js';
import { isAlive, thisProcess, type ProcessIdentity } from './process-identity.js';

/** A process has the store open, is opening it, is writing to it, or is replacing its file. */
export type Activity = 'open' | 'opening' | 'writing' | 'replacing';

const MARK = /^(?:open|opening|writing|replacing)\.(\d+)\.\w+\.(.*)$/;

export function isMark(name: string): boolean {
  return MARK.test(name);
}

/**
 * Empty files in a store's folder, whose names say which process is doing what. Of two processes
 * that each add a mark and then look for the other's, at least one finds it.
 */
export class Marks {
  private readonly suffix: string;

  constructor(readonly folder: string) {
    const { pid, started = '' } = thisProcess();
    // A process may open one store several times.
    const instance = Math.random().toString(36).slice(2);
    this.suffix = `${pid}.${instance}.${encodeURIComponent(started)}`;
  }

  add(activity: Activity): void {
    // A full disk must not keep a command from reading.
    ifPossible(() => closeSync(openSync(this.pathOf(activity), 'w', 0o600)));
  }

  remove(activity: Activity): void {
    ifPossible(() => unlinkSync(this.pathOf(activity)));
  }

  /** The other live processes with such a mark. It clears away those of the dead. */
  others(activity: Activity): ProcessIdentity[] {
    const names = ifPossible(() => readdirSync(this.folder)) ?? [];
    return names.flatMap((name) => {
      const [, pid, started] = (name.startsWith(`${activity}.`) && MARK.exec(name)) || [];
      if (!pid) return [];
      const owner = { pid: Number(pid), started: started ? unescape(started) : undefined };
      if (owner.pid === process.pid && owner.started === thisProcess().started) return [];
      if (isAlive(owner)) return [owner];
      ifPossible(() => unlinkSync(join(this.folder, name)));
      return [];
    });
  }

  private pathOf(activity: Activity): string {
    return join(this.folder, `${activity}.${this.suffix}`);
  }
}
