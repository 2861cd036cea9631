import { clip } from '../../../agent/text/clip.js';
import { messageOf } from '../../../protocol/errors.js';
import {
  knobsWith,
  MemoryRefusal,
  type Knobs,
  type MemoryRecord,
} from '../../../protocol/memory/index.js';
import { Cancelled, Suspended } from '../../../runtime/errors.js';
import type { Memory } from '../client.js';
import { isGrounded, isNamed, isSameAttribute, textFor, withHeldNames } from './grounding.js';
import { promptFor, proposalIn, type Fact, type Forget, type Proposal } from './proposal.js';
import type { AskCheap, LearnReport, Rejection, UserTurn } from './types.js';

/** Stands between the values that one turn gives one attribute. */
const VALUE_SEPARATOR = '; ';
const RELATED_RECORDS = 12;
/** "I have moved" and "forget that" share no word with the records that they mean. */
const NEWEST_RECORDS = 20;
const MAX_QUOTED_CHARS = 200;

type Changes = Pick<LearnReport, 'written' | 'forgotten' | 'rejected'>;

/** Undefined if the change was made. */
type Refusal = Omit<Rejection, 'kind'> | undefined;

interface LearningContext {
  turn: UserTurn;
  /** The records that the model is shown, in their order. */
  held: readonly MemoryRecord[];
  knobs: Knobs;
}

export interface Learner {
  memory: Memory;
  ask: AskCheap;
  /**
   * Whether an earlier attempt read this turn, which memory can tell only if it wrote a record.
   * A handler need not say, since its journal replays the call.
   */
  wasRead?: boolean;
}

type Findings = Pick<LearnReport, 'outcome'> & Partial<LearnReport>;

/** Writes what a turn tells, and retracts what it asks to have forgotten. */
export async function learn(learner: Learner, turn: UserTurn): Promise<LearnReport> {
  const started = performance.now();
  const { outcome, ...findings } = await learnOnce(learner, turn);
  return {
    outcome,
    written: [],
    forgotten: [],
    rejected: [],
    auto_memory_probability: 0,
    auto_memory_forget_probability: 0,
    ...findings,
    seconds: (performance.now() - started) / 1000,
  };
}

async function learnOnce(learner: Learner, turn: UserTurn): Promise<Findings> {
  const { memory, wasRead } = learner;
  // Reading it again could undo what has been changed since.
  if (wasRead || (await hasWritten(memory, turn))) return { outcome: 'repeat' };
  const knobs = knobsWith((await memory.config()).config, turn.nm2);
  return read(learner, { turn, knobs, held: await heldFor(memory, turn) });
}

async function hasWritten(memory: Memory, { id }: UserTurn): Promise<boolean> {
  const { records } = await memory.records({ status: 'all', origin: id, limit: 1 });
  return records.length > 0;
}

/** The active records that the turn may be about, oldest first. */
async function heldFor(memory: Memory, { text }: UserTurn): Promise<MemoryRecord[]> {
  const offset = Math.max(0, (await memory.stats()).records - NEWEST_RECORDS);
  const { records: newest } = await memory.records({
    status: 'all',
    offset,
    limit: NEWEST_RECORDS,
  });
  const { records: related } = await memory.search(
    { query: text, top_k: RELATED_RECORDS },
    { isRecall: false },
  );
  const byId = new Map([...newest, ...related].map((record) => [record.record_id, record]));
  const active = [...byId.values()].filter(({ status }) => status === 'active');
  return active.sort((left, right) => left.slot_index - right.slot_index);
}

async function read({ memory, ask }: Learner, context: LearningContext): Promise<Findings> {
  let reply: Awaited<ReturnType<AskCheap>>;
  try {
    reply = await ask(promptFor(context.turn.text, context.held));
  } catch (error) {
    if (error instanceof Suspended || error instanceof Cancelled) throw error;
    return { outcome: 'failed', problem: messageOf(error) };
  }

  const { message, usage } = reply;
  const proposal = proposalIn(message.text);
  if (!proposal) {
    const quoted = JSON.stringify(clip(message.text, MAX_QUOTED_CHARS));
    return { outcome: 'unreadable', problem: `The cheap tier replied ${quoted}.`, usage };
  }
  return {
    outcome: 'read',
    ...(await new ProposalApplier(memory, context).apply(proposal)),
    auto_memory_probability: highest(proposal.facts),
    auto_memory_forget_probability: highest(proposal.forget),
    usage,
  };
}

function highest(items: { probability: number }[]): number {
  return Math.max(0, ...items.map(({ probability }) => probability));
}

/** Decides which of the cheap tier's proposals stand, and makes those changes. */
class ProposalApplier {
  readonly #changes: Changes = { written: [], forgotten: [], rejected: [] };
  readonly #retracted: MemoryRecord[] = [];
  readonly #written: Fact[] = [];

  constructor(
    private readonly memory: Memory,
    private readonly context: LearningContext,
  ) {}

  async apply({ facts, forget, malformed }: Proposal): Promise<Changes> {
    this.#changes.rejected.push(...malformed);
    // First, since forgetting by origin must not take what this turn adds.
    for (const request of forget) await this.#attempt('forget', () => this.#forget(request));
    const named = facts.map((fact) => withHeldNames(fact, this.context.held));
    for (const fact of named) await this.#attempt('fact', () => this.#write(fact, named));
    return this.#changes;
  }

  async #attempt(kind: Rejection['kind'], change: () => Promise<Refusal>): Promise<void> {
    const rejection = await change().catch((error: unknown) => {
      if (!(error instanceof MemoryRefusal)) throw error;
      return { reason: 'refused' as const, detail: error.message };
    });
    if (rejection) this.#changes.rejected.push({ kind, ...rejection });
  }

  async #forget(request: Forget): Promise<Refusal> {
    const record = this.context.held[request.record - 1];
    if (!record) return { reason: 'not_shown', detail: `record ${request.record}` };
    const { record_id, origin } = record;
    if (!passes(request, this.context.knobs.auto_forget_threshold)) {
      return { reason: 'below_threshold', detail: record_id };
    }
    const { records } = await this.memory.retract({
      record_id,
      scope: origin ? request.scope : 'record',
    });
    this.#retracted.push(...records);
    this.#changes.forgotten = [...new Set(this.#retracted.map((gone) => gone.record_id))];
    return undefined;
  }

  async #write(fact: Fact, all: readonly Fact[]): Promise<Refusal> {
    const { turn, held } = this.context;
    const { entity, attribute } = fact;
    const detail = `${entity}, ${attribute}`;
    if (!passes(fact, this.context.knobs.auto_memory_threshold)) {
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
    const isIncluded = earlier.value
      .split(VALUE_SEPARATOR)
      .some((value) => isNamed(value, fact.value));
    return isIncluded
      ? earlier
      : { ...earlier, value: earlier.value + VALUE_SEPARATOR + fact.value };
  }

  /** "Forget that I live in Oslo" states the very fact. */
  #wouldRevive(fact: Fact): boolean {
    return this.#retracted.some(
      (record) => isSameAttribute(record, fact) && isNamed(record.value, fact.value),
    );
  }
}

/** What the model itself rules out is not done, even at a threshold of 0. */
function passes({ probability }: Fact | Forget, threshold: number): boolean {
  return probability > 0 && probability >= threshold;
}
