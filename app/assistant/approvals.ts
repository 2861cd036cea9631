import {
  APPROVALS_SCOPE,
  approvalsContract,
  pendingApprovalsQuery,
  type Approval,
  type ApprovalCommand,
  type ApprovalState,
} from '../../protocol/approvals.js';
import { refTo, type ActorRef } from '../../protocol/contract.js';
import type { Scopes } from '../../runtime/backend.js';
import type { Runtime } from '../../runtime/runtime.js';

/** The questions that wait for the user of this home, from whichever process. */
export class Approvals {
  constructor(
    private readonly runtime: Runtime,
    private readonly scopes: Scopes,
  ) {}

  async desk(): Promise<ActorRef<ApprovalCommand, ApprovalState | null>> {
    return refTo(approvalsContract, await this.scopes.share(APPROVALS_SCOPE), 'desk');
  }

  async pending(): Promise<Approval[]> {
    return this.runtime.query((await this.desk()).address, pendingApprovalsQuery, null);
  }

  /** Returns the state that the approval is then in, or null if there is none with this id. */
  async answer(id: string, answer: 'once' | 'always' | 'deny'): Promise<ApprovalState | null> {
    return this.runtime.ask(await this.desk(), { type: 'answer', id, answer });
  }

  async withdraw(scope: string): Promise<void> {
    await this.runtime.ask(await this.desk(), { type: 'withdraw', scope });
  }
}
