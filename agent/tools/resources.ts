/** What a tool keeps open from one call of a task to the next, such as an interpreter. */
export interface Resource {
  /** True while the model would miss nothing if it were lost. It is read after each call. */
  readonly isEmpty?: boolean;
  close(): Promise<void>;
}

/**
 * Gives the task's resource of this name, which is that of its tool. The first use opens it.
 * `wasLost` says that earlier calls used one that is gone, as after a crash or on another node.
 */
export type Hold = <Held extends Resource>(name: string, open: (wasLost: boolean) => Held) => Held;

/** By name, whether a call left anything in each resource that it used. It is journaled. */
export type Holdings = Record<string, boolean>;

/** One agent's resources, for one run of its handler. */
export class Resources {
  private readonly open = new Map<string, Resource>();
  private readonly holdings: Holdings = {};
  private isClosed = false;

  readonly hold: Hold = (name, open) => {
    // A call that was given up may still be running.
    if (this.isClosed) throw new Error('The task has ended.');
    const resource = this.open.get(name) ?? open(this.holdings[name] ?? false);
    this.open.set(name, resource);
    return resource as ReturnType<typeof open>;
  };

  holdingsOf(names: string[]): Holdings {
    return Object.fromEntries(names.map((name) => [name, !this.open.get(name)?.isEmpty]));
  }

  /** Takes note of a call that has ended, whether it ran or was replayed. */
  learn(holdings: Holdings | undefined): void {
    Object.assign(this.holdings, holdings);
  }

  /** It never rejects: a task's answer does not depend on its clean-up. */
  async close(): Promise<void> {
    this.isClosed = true;
    const open = [...this.open.values()];
    this.open.clear();
    await Promise.allSettled(open.map((resource) => resource.close()));
  }
}
