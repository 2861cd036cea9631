import type { Address } from '../../protocol/address.js';
import { balanceQuery, payerAt } from '../../protocol/allowance.js';
import type { UsageByTier } from '../../protocol/usage.js';
import type { ActorContext } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';

/** Clears each paid call with the payer, so that a cap is overshot only by the calls in flight. */
export class Allowance {
  /** A cap changes only on a resume, which starts every handler again. */
  private isCapped: boolean | undefined;

  constructor(
    private readonly context: ActorContext,
    private readonly payer: Address,
  ) {}

  /** Throws `Suspended` once the cap is reached. Call it inside the step that will spend. */
  async clear(stepName: string, usage: UsageByTier): Promise<void> {
    const { ask, query, self } = this.context;
    this.isCapped ??= (await query(this.payer, balanceQuery, null)).state !== 'unlimited';
    if (!this.isCapped) return;
    await ask(`${stepName}/report`, payerAt(this.payer), { type: 'spent', task: self, usage });
    // A query and not the ask's reply: a stored refusal would outlast a raised cap.
    const { state, terms } = await query(this.payer, balanceQuery, null);
    if (state !== 'exhausted') return;
    await ask(`${stepName}/halt-${terms}`, payerAt(this.payer), { type: 'halted', terms });
    throw new Suspended('cost', 'The cost cap was reached.');
  }
}
