import { scopeOf, splitScope } from '../../protocol/address.js';
import { decode, encode } from '../../protocol/codec.js';
import type { Store, Table } from '../store/store.js';
import { isAlive, thisProcess, type ProcessIdentity } from './process-identity.js';

interface Claim {
  /** Never lowered or deleted: it is the tombstone of every generation before it. */
  generation: number;
  owner?: ProcessIdentity;
}

export class AlreadyClaimed extends Error {
  override name = 'AlreadyClaimed';

  constructor(
    claimed: string,
    readonly pid: number,
  ) {
    super(`${claimed} is in use by process ${pid}`);
  }
}

/** Which process works on which scope. A claim is taken over only from a dead process. */
export class Claims {
  private readonly table: Table;
  /** The generation of each name that this process holds. */
  private readonly held = new Map<string, number>();

  constructor(private readonly store: Store) {
    this.table = store.table('claims');
  }

  /** Returns the name's current scope. Throws `AlreadyClaimed`. */
  async take(name: string): Promise<string> {
    const generation = await this.store.transact(() => {
      const claim = this.read(name) ?? { generation: 1 };
      if (claim.owner && isAlive(claim.owner)) throw new AlreadyClaimed(name, claim.owner.pid);
      this.write(name, { generation: claim.generation, owner: thisProcess() });
      return claim.generation;
    });
    this.held.set(name, generation);
    return scopeOf(name, generation);
  }

  /** Ends a held scope for good, and returns the next one. */
  async renew(scope: string): Promise<string> {
    if (!this.holds(scope)) throw new Error(`This process has not claimed ${scope}`);
    const { name, generation } = splitScope(scope);
    await this.store.transact(() =>
      this.write(name, { generation: generation + 1, owner: thisProcess() }),
    );
    this.held.set(name, generation + 1);
    return scopeOf(name, generation + 1);
  }

  async releaseAll(): Promise<void> {
    const held = [...this.held];
    this.held.clear();
    if (held.length === 0) return;
    await this.store.transact(() => {
      for (const [name, generation] of held) this.write(name, { generation });
    });
  }

  holds(scope: string): boolean {
    const { name, generation } = splitScope(scope);
    return this.held.get(name) === generation;
  }

  heldScopes(): string[] {
    return [...this.held].map(([name, generation]) => scopeOf(name, generation));
  }

  isErased(scope: string): boolean {
    const { name, generation } = splitScope(scope);
    return generation < (this.read(name)?.generation ?? 1);
  }

  /** Undefined if the name was never claimed. */
  currentScope(name: string): string | undefined {
    const claim = this.read(name);
    return claim && scopeOf(name, claim.generation);
  }

  scopes(prefix: string): string[] {
    const names = [...this.table.getKeys({ start: prefix, end: `${prefix}\u007f` })] as string[];
    return names.flatMap((name) => this.currentScope(name) ?? []);
  }

  /** Whether a living process, this one or another, works on the name. */
  isInUse(name: string): boolean {
    const owner = this.read(name)?.owner;
    return owner !== undefined && isAlive(owner);
  }

  private read(name: string): Claim | undefined {
    const bytes = this.table.get(name);
    return bytes && (decode(bytes) as Claim);
  }

  private write(name: string, claim: Claim): void {
    this.table.putSync(name, encode(claim));
  }
}
