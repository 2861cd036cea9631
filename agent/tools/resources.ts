/** What a tool keeps open from one call of a task to the next, such as an interpreter. */
export interface Resource {
  /** True while the model would miss nothing if it were lost. It is read after each call. */
  readonly isEmpty?: boolean;
  /** A short text that helps to make its loss good, such as a page's address. It is journaled. */
  readonly memo?: string;
  close(): Promise<void>;
}

/**
 * Gives the task's resource of this name, which is that of its tool. The first use opens it.
 * `wasLost` says that earlier calls used one that is gone, as after a crash or on another node.
 */
export type Hold = <Held extends Resource>(
  name: string,
  open: (wasLost: boolean, memo?: string) => Held,
) => Held;

/** By name, whether a call left anything in each resource that it used, or its memo. */
export type Holdings = Record<string, boolean | string>;

/** One agent's resources, for one run of its handler. */
export class Resources {
  private readonly open = new Map<string, Resource>();
  private readonly holdings: Holdings = {};
  private isClosed = false;

  readonly hold: Hold = (name, open) => {
    // A call that was given up may still be running.
    if (this.isClosed) throw new Error('The task has ended.');
    const left = this.holdings[name];
    const memo = typeof left === 'string' ? left : undefined;
    const resource = this.open.get(name) ?? open(Boolean(left), memo);
    this.open.set(name, resource);
    return resource as ReturnType<typeof open>;
  };

  holdingsOf(names: string[]): Holdings {
    const leftIn = (resource?: Resource): boolean | string => resource?.memo || !resource?.isEmpty;
    return Object.fromEntries(names.map((name) => [name, leftIn(this.open.get(name))]));
  }

  /** Takes note of a call that has ended, whether it ran or was replayed. */
  learn(holdings: Holdings | undefined): void {
    for (const [name, left] of Object.entries(holdings ?? {})) {
      // An interrupted call has no memo, so the one before it stands.
      this.holdings[name] = left === true ? this.holdings[name] || true : left;
    }
  }

  /** Closes one, as a crash would. Its next use opens another. */
  async drop(name: string): Promise<void> {
    const resource = this.open.get(name);
    this.open.delete(name);
    await resource?.close();
  }

  /** It never rejects: a task's answer does not depend on its clean-up. */
  async close(): Promise<void> {
    this.isClosed = true;
    const open = [...this.open.values()];
    this.open.clear();
    await Promise.allSettled(open.map((resource) => resource.close()));
  }
}
