import {
  APPROVALS_SCOPE,
  approvalsContract,
  approvalStateQuery,
  pendingApprovalsQuery,
  standingApprovalsQuery,
  type Approval,
  type ApprovalAnswer,
  type ApprovalCommand,
  type ApprovalState,
} from '../../protocol/approvals.js';
import { refTo, type ActorRef } from '../../protocol/contract.js';
import type { Backend } from '../../runtime/backend.js';
import type { Runtime } from '../../runtime/runtime.js';

/** The questions that wait for the user of this home, from whichever process. */
export class Approvals {
  constructor(
    private readonly runtime: Runtime,
    private readonly backend: Backend,
  ) {}

  async desk(): Promise<ActorRef<ApprovalCommand, ApprovalState | null>> {
    return refTo(approvalsContract, await this.backend.scopes.share(APPROVALS_SCOPE), 'desk');
  }

  /** Oldest first. A question whose work has ended or been erased is withdrawn on the way. */
  async pending(): Promise<Approval[]> {
    const desk = await this.desk();
    const waiting: Approval[] = [];
    for (const approval of await this.runtime.query(desk.address, pendingApprovalsQuery, null)) {
      const { id, scope } = approval;
      if (await this.isAwaited(approval)) waiting.push(approval);
      else await this.runtime.ask(desk, { type: 'withdraw', scope, id });
    }
    return waiting;
  }

  async standing(): Promise<Approval[]> {
    return this.runtime.query((await this.desk()).address, standingApprovalsQuery, null);
  }

  async stateOf(id: string): Promise<ApprovalState | null> {
    return this.runtime.query((await this.desk()).address, approvalStateQuery, id);
  }

  /** Returns the state that the approval is then in, or null if there is none with this id. */
  async answer(id: string, answer: ApprovalAnswer): Promise<ApprovalState | null> {
    return this.runtime.ask(await this.desk(), { type: 'answer', id, answer });
  }

  /** False if no standing approval has this id. */
  async revoke(id: string): Promise<boolean> {
    return (await this.runtime.ask(await this.desk(), { type: 'revoke', id })) !== null;
  }

  async withdraw(scope: string): Promise<void> {
    await this.runtime.ask(await this.desk(), { type: 'withdraw', scope });
  }

  /** Work that was only killed or put aside still waits, since it can be resumed. */
  private async isAwaited({ asker }: Approval): Promise<boolean> {
    if (asker === undefined) return true;
    await this.backend.journal.catchUp(asker);
    return this.backend.journal.local.unfinished(asker).length > 0;
  }
}
