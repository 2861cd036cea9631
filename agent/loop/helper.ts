import type { ActorRef, Contract } from '../../protocol/contract.js';
import type { Advice } from '../../protocol/team.js';
import { addUsage, subtractUsage, type UsageByTier } from '../../protocol/usage.js';
import type { ActorContext } from '../../runtime/actor.js';
import { AskFailed } from '../../runtime/errors.js';
import type { Account } from './account.js';
import { usedUntilFailure } from './paid.js';
import { TRUNCATION_WARNING } from './truncation.js';

const TIMEOUT_SECONDS = 600;

/** Each failure may cost a long wait, so after this many the agent does without. */
const MAX_FAILURES_IN_A_ROW = 2;
/** A model that failed after this long has been retried already, and is not waited for again. */
const SLOW_FAILURE_MS = 20_000;

/** An agent's own supervisor or compactor. Its failure is a warning, and never the agent's. */
export class Helper<Input, Output extends Advice> {
  private readonly actor: ActorRef<Input, Output>;
  private failuresInARow = 0;
  private counted: UsageByTier = {};

  constructor(
    contract: Contract<Input, Output>,
    private readonly parts: { context: ActorContext; account: Account; needs: string[] },
  ) {
    this.actor = parts.context.child(contract.role, contract);
  }

  /** Undefined if it could not help. */
  async consult(stepName: string, body: Input): Promise<Output | undefined> {
    if (this.failuresInARow >= MAX_FAILURES_IN_A_ROW) return undefined;
    const { context, account, needs } = this.parts;
    try {
      const reply = await context.ask(stepName, this.actor, body, {
        needs,
        derived: true,
        timeoutSeconds: TIMEOUT_SECONDS,
        prepare: () => account.checkBudget(stepName),
      });
      account.ms += reply.ms;
      await this.count(stepName, reply.usage);
      if (reply.isCut) account.warn(TRUNCATION_WARNING);
      if (reply.trouble !== undefined) return this.fail(reply.trouble, reply.ms);
      this.failuresInARow = 0;
      return reply;
    } catch (error) {
      if (!(error instanceof AskFailed)) throw error;
      const { usage } = await usedUntilFailure(context, stepName, this.actor.address);
      if (Object.keys(usage).length > 0) {
        await this.count(stepName, subtractUsage(usage, this.counted));
      }
      return this.fail(error.message);
    }
  }

  private count(stepName: string, usage: UsageByTier): Promise<void> {
    this.counted = addUsage(this.counted, usage);
    return this.parts.account.add(stepName, usage);
  }

  private fail(cause: string, ms = 0): undefined {
    this.failuresInARow += ms < SLOW_FAILURE_MS ? 1 : MAX_FAILURES_IN_A_ROW;
    this.parts.account.warn(`A task went on without its ${this.actor.contract.role}. ${cause}`);
    return undefined;
  }
}
