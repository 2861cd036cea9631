import { MemoryRefusal, type Knobs, type MemoryRecord } from '../../../protocol/memory/index.js';
import type { Memory } from '../client.js';
import { isGrounded, isNamed, isSameAttribute, textFor, withHeldNames } from './grounding.js';
import type { Fact, Forget, Proposal } from './proposal.js';
import type { LearnReport, Rejection, UserTurn } from './types.js';

/** Stands between the values that one turn gives one attribute. */
const JOINT = '; ';

type Changes = Pick<LearnReport, 'written' | 'forgotten' | 'rejected'>;

/** Undefined if the change was made. */
type Objection = Omit<Rejection, 'kind'> | undefined;

export interface Situation {
  turn: UserTurn;
  /** The records that the model is shown, in their order. */
  held: readonly MemoryRecord[];
  knobs: Knobs;
}

/** Decides which of the cheap tier's proposals stand, and makes those changes. */
export class ChangeMaker {
  readonly #changes: Changes = { written: [], forgotten: [], rejected: [] };
  readonly #retracted: MemoryRecord[] = [];
  readonly #written: Fact[] = [];

  constructor(
    private readonly memory: Memory,
    private readonly situation: Situation,
  ) {}

  async make({ facts, forget, malformed }: Proposal): Promise<Changes> {
    this.#changes.rejected.push(...malformed);
    // First, since forgetting by origin must not take what this turn adds.
    for (const wish of forget) await this.#attempt('forget', () => this.#forget(wish));
    const named = facts.map((fact) => withHeldNames(fact, this.situation.held));
    for (const fact of named) await this.#attempt('fact', () => this.#write(fact, named));
    return this.#changes;
  }

  async #attempt(kind: Rejection['kind'], change: () => Promise<Objection>): Promise<void> {
    const rejection = await change().catch((error: unknown) => {
      if (!(error instanceof MemoryRefusal)) throw error;
      return { reason: 'refused' as const, detail: error.message };
    });
    if (rejection) this.#changes.rejected.push({ kind, ...rejection });
  }

  async #forget(wish: Forget): Promise<Objection> {
    const record = this.situation.held[wish.record - 1];
    if (!record) return { reason: 'not_shown', detail: `record ${wish.record}` };
    const { record_id, origin } = record;
    if (!passes(wish, this.situation.knobs.auto_forget_threshold)) {
      return { reason: 'below_threshold', detail: record_id };
    }
    const { records } = await this.memory.retract({
      record_id,
      scope: origin ? wish.scope : 'record',
    });
    this.#retracted.push(...records);
    this.#changes.forgotten = [...new Set(this.#retracted.map((gone) => gone.record_id))];
    return undefined;
  }

  async #write(fact: Fact, all: readonly Fact[]): Promise<Objection> {
    const { turn, held } = this.situation;
    const { entity, attribute } = fact;
    const detail = `${entity}, ${attribute}`;
    if (!passes(fact, this.situation.knobs.auto_memory_threshold)) {
      return { reason: 'below_threshold', detail };
    }
    if (!isGrounded(fact, turn.text, held)) return { reason: 'ungrounded', detail };
    if (this.#wouldRevive(fact)) return { reason: 'retracted', detail };

    const whole = this.#withEarlierValues(fact);
    const replaced = held.filter((old) => isSameAttribute(old, fact));
    const otherValues = [...all, ...replaced, ...this.#retracted].map((other) => other.value);
    const { action, record } = await this.memory.write({
      entity,
      attribute,
      value: whole.value,
      text: textFor(whole, turn.text, otherValues),
      confidence: fact.probability,
      source: 'conversation',
      origin: turn.id,
      evidence: [`Said by the user in ${turn.id}`],
      // The threshold above has decided.
      force: true,
    });
    this.#written.push(whole);
    this.#changes.written.push({ action, record_id: record.record_id });
    return undefined;
  }

  /** Of two allergies that are told in one turn, the second must not replace the first. */
  #withEarlierValues(fact: Fact): Fact {
    const earlier = this.#written.findLast((other) => isSameAttribute(other, fact));
    if (!earlier) return fact;
    const isIncluded = earlier.value.split(JOINT).some((value) => isNamed(value, fact.value));
    return isIncluded ? earlier : { ...earlier, value: earlier.value + JOINT + fact.value };
  }

  /** "Forget that I live in Oslo" states the very fact. */
  #wouldRevive(fact: Fact): boolean {
    return this.#retracted.some(
      (record) => isSameAttribute(record, fact) && isNamed(record.value, fact.value),
    );
  }
}

/** What the model itself rules out is not done, even at a threshold of nought. */
function passes({ probability }: Fact | Forget, threshold: number): boolean {
  return probability > 0 && probability >= threshold;
}
