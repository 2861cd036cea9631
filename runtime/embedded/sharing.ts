import { partsOf, splitScope, type Address } from '../../protocol/address.js';
import { sayWaitingFor } from '../store/job-control.js';
import type { Claims } from './claims.js';
import type { Inboxes } from './inboxes.js';
import { isStopped, type ProcessIdentity } from '../store/process-identity.js';

/** An idle scope is released, so that another process can serve itself and waits for nobody. */
const IDLE_MS = 2000;

interface Actors {
  /** Wakes each actor of the scope that has mail. */
  recover(scope: string): Promise<void>;
  /** Whether any actor of the scope is at work in this process. */
  isBusy(scope: string): boolean;
}

/** Passes the shared scopes among the processes of one home. Whoever has mail for one takes it. */
export class Sharing {
  /** Scopes with mail from this process that another was to handle. */
  private readonly awaited = new Set<string>();
  /** Scopes with mail that this process has suspended, and that another may be able to handle. */
  private readonly stuck = new Set<string>();
  private readonly lastUse = new Map<string, number>();
  /** Stopped processes that the user has been told of. */
  private readonly named = new Set<number>();

  constructor(
    private readonly claims: Claims,
    private readonly inboxes: Inboxes,
    private readonly actors: Actors,
  ) {}

  /** Call it once the mail is stored. */
  async demand(address: Address): Promise<void> {
    const { scope } = partsOf(address);
    // The mail is safe, so a claim that cannot be written is only tried again later.
    if (!this.claims.holds(scope)) await this.adopt(scope).catch(() => {});
    if (this.claims.holds(scope)) this.lastUse.set(scope, performance.now());
    else this.awaited.add(scope);
  }

  noteSuspended(scope: string): void {
    this.stuck.add(scope);
  }

  /** Takes the awaited scopes whose owners have gone, and releases stuck and idle ones. */
  async review(): Promise<void> {
    for (const scope of this.awaited) {
      if (this.claims.holds(scope) || !this.inboxes.hasMail(scope)) this.awaited.delete(scope);
      else await this.adopt(scope);
    }
    for (const scope of this.stuck) await this.letGoIf(scope, () => !this.actors.isBusy(scope));
    for (const [scope, used] of this.lastUse) {
      if (performance.now() - used < IDLE_MS) continue;
      await this.letGoIf(scope, () => !this.inboxes.hasMail(scope));
    }
  }

  private async letGoIf(scope: string, isIdle: () => boolean): Promise<void> {
    if (isIdle()) await this.claims.release(scope, isIdle);
    if (this.claims.holds(scope)) return;
    this.lastUse.delete(scope);
    this.stuck.delete(scope);
  }

  private async adopt(scope: string): Promise<void> {
    const { name } = splitScope(scope);
    const owner = this.claims.ownerOf(name);
    if (owner) return this.nameIfStopped(owner, name);
    if (!(await this.claims.adopt(scope))) return;
    this.lastUse.set(scope, performance.now());
    await this.actors.recover(scope);
  }

  private nameIfStopped(owner: ProcessIdentity, name: string): void {
    if (!isStopped(owner)) return void this.named.delete(owner.pid);
    if (!this.named.has(owner.pid)) sayWaitingFor(owner, `is working on ${name}`);
    this.named.add(owner.pid);
  }
}
