// Decides which of the cheap tier's proposals stand, and makes those changes.
import { MemoryRefusal, type Knobs, type MemoryRecord } from '../../../protocol/memory/index.js';
import type { OutlineRecord } from '../../../protocol/memory/messages.js';
import type { Memory } from '../client.js';
import { hasCue } from '../language/cues.js';
import { isInQuotedText, withQuestion } from '../language/mention.js';
import { holds, without, wordsBeyond } from '../language/wording.js';
import { attributesOf, removeMentions } from './forgetting.js';
import {
  ground,
  isGrounded,
  isSameAttribute,
  isSameValue,
  withHeldNames,
  type Grounded,
} from './grounding.js';
import { questionOf, type Fact, type Forget, type Proposal } from './proposal.js';
import type { LearnReport, Rejection, UserTurn } from './types.js';

const YES =
  /^(?:(?:yes|yeah|yep|correct|right|that's right|exactly|i am|i do|ja|oui|sí|si|sim|да|是的?|对的?|對|はい|네) ?){1,3}(?:[,.!。，！]|$)/iu;
const NO = /^(?:no|nope|nein|non|нет)(?!\p{L})/iu;
const MAX_ANSWER_CHARS = 100;

type Changes = Pick<LearnReport, 'written' | 'forgotten' | 'forgotten_attributes' | 'rejected'>;

/** Undefined if the change was made. */
type Refusal = Omit<Rejection, 'kind'> | undefined;

interface Lesson {
  memory: Memory;
  turn: UserTurn;
  /** The records that the model was shown, in their order. */
  held: readonly OutlineRecord[];
  knobs: Knobs;
}

export function applyProposal(proposal: Proposal, lesson: Lesson): Promise<Changes> {
  return new Applier(lesson).apply(proposal);
}

class Applier {
  readonly #written: Changes['written'] = [];
  readonly #rejected: Rejection[] = [];
  readonly #retracted: MemoryRecord[] = [];
  /** The facts of this turn that are so now. */
  readonly #told: Fact[] = [];

  constructor(private readonly lesson: Lesson) {}

  async apply({ facts, forget, malformed, asksToForget }: Proposal): Promise<Changes> {
    const { memory, turn, held } = this.lesson;
    // First, since forgetting by origin must not take what this turn adds.
    for (const request of forget) await this.#attempt('forget', () => this.#forget(request));
    const named = facts.map((fact) => withHeldNames(fact, held));
    for (const fact of named) await this.#attempt('fact', () => this.#write(fact, named));
    if (asksToForget || hasCue(turn.text, 'forgetting')) {
      await removeMentions(memory, this.#retracted, held);
    }
    return {
      written: this.#written,
      forgotten: [...new Set(this.#retracted.map(({ record_id }) => record_id))],
      forgotten_attributes: attributesOf(this.#retracted),
      rejected: [...malformed, ...this.#rejected],
    };
  }

  async #attempt(kind: Rejection['kind'], change: () => Promise<Refusal>): Promise<void> {
    const rejection = await change().catch((error: unknown) => {
      if (!(error instanceof MemoryRefusal)) throw error;
      return { reason: 'refused' as const, detail: error.message };
    });
    if (rejection) this.#rejected.push({ kind, ...rejection });
  }

  async #forget(request: Forget): Promise<Refusal> {
    const { memory, held, knobs } = this.lesson;
    const record = held[request.record - 1];
    if (!record) return { reason: 'not_shown', detail: `record ${request.record}` };
    const { record_id, origin } = record;
    if (!passes(request, knobs.auto_forget_threshold)) {
      return { reason: 'below_threshold', detail: record_id };
    }
    const scope = origin ? request.scope : 'record';
    this.#retracted.push(...(await memory.retract({ record_id, scope })).records);
    return undefined;
  }

  async #write(fact: Fact, all: readonly Fact[]): Promise<Refusal> {
    const { memory, turn, held, knobs } = this.lesson;
    const detail = `${fact.entity}, ${fact.attribute}`;
    if (!passes(fact, knobs.auto_memory_threshold)) return { reason: 'below_threshold', detail };
    const exchange = `${questionOf(turn) ?? ''}\n${turn.text}`;
    const isSaid = holds(turn.text, fact.value) && isGrounded(fact, exchange, held);
    const grounded = isSaid ? this.#ground(fact, all) : this.#answered(fact, all);
    if (await this.#wouldRevive(fact, grounded)) return { reason: 'retracted', detail };
    if (!grounded) return { reason: isSaid ? 'not_stated' : 'ungrounded', detail };

    const { action, record } = await memory.write({
      ...grounded.write,
      memory_type: fact.standing ? 'standing' : 'fact',
      confidence: fact.probability,
      source: 'conversation',
      origin: turn.id,
      evidence: [`Said by the user in ${turn.id}`],
      // The threshold above has decided.
      force: true,
    });
    if (grounded.stance === 'actual' || grounded.stance === 'denied') this.#told.push(fact);
    this.#written.push({ action, record_id: record.record_id });
    return undefined;
  }

  #ground(fact: Fact, all: readonly Fact[]): Grounded | undefined {
    const { turn, held } = this.lesson;
    const gone = new Set(this.#retracted.map(({ record_id }) => record_id));
    const active = held.filter(({ record_id }) => !gone.has(record_id));
    // The turn has said already which values of this attribute go.
    const isSettled = [...this.#told, ...this.#retracted].some((old) => isSameAttribute(old, fact));
    const hasOthers = active.some((old) => isSameAttribute(old, fact)) || this.#told.length > 0;
    return ground(isSettled && hasOthers ? { ...fact, adds: true } : fact, {
      turn: turn.text,
      question: questionOf(turn),
      held: active,
      otherValues: [...all, ...this.#retracted].map(({ value }) => value),
      replaces: held[(fact.replaces ?? 0) - 1],
    });
  }

  /** "Yes" states what was asked, and "no" ends it if it is held. */
  #answered(fact: Fact, all: readonly Fact[]): Grounded | undefined {
    const { turn, held } = this.lesson;
    const question = questionOf(turn);
    const isShort = turn.text.length <= MAX_ANSWER_CHARS && !/[?？]/.test(turn.text);
    if (!question || !isShort || !isGrounded(fact, question, held)) return undefined;
    const { entity, attribute, value } = fact;
    const isDenied = NO.test(turn.text) || hasCue(turn.text, 'denial');
    const isHeld = held.some((old) => isSameAttribute(old, fact) && isSameValue(old.value, value));
    if (!YES.test(turn.text) && !(isDenied && isHeld)) return undefined;
    const others = [...all, ...this.#retracted].map((other) => other.value);
    const text = without(withQuestion(turn.text, question), others, value);
    const adds = isDenied || fact.adds !== false || this.#told.length > 0;
    return {
      stance: isDenied ? 'denied' : 'actual',
      write: { entity, attribute, value, text, adds },
    };
  }

  async #wouldRevive(fact: Fact, grounded: Grounded | undefined): Promise<boolean> {
    const { memory, turn } = this.lesson;
    const hasValue = ({ value, text }: MemoryRecord): boolean =>
      value ? isSameValue(value, fact.value) : holds(text, fact.value);
    const gone = this.#retracted.filter(hasValue);
    // "Forget that I live in Oslo" states the very fact. "I have left Oslo" is a new one.
    if (gone.length > 0 && hasCue(turn.text, 'forgetting')) return true;
    const isReversal = grounded?.stance === 'denied' || grounded?.stance === 'past';
    if (!isReversal && gone.some((old) => isSameAttribute(old, fact))) return true;
    // A client may paste an old conversation into a request of its own.
    const isQuoted = isInQuotedText(fact.value, turn.text);
    if (!grounded || !(isQuoted || turn.mayRepeat)) return false;
    const { records } = await memory.records({ status: 'all', query: fact.value });
    const latest = records.findLast(hasValue);
    if (latest?.status !== 'retracted' && latest?.status !== 'superseded') return false;
    // In new words, as in "I moved back to Oslo", it is the user who tells it.
    const said = `${latest.entity} ${latest.attribute} ${turn.text}`;
    return isQuoted || wordsBeyond(latest.text, said).length === 0;
  }
}

/** What the model itself rules out is not done, even at a threshold of 0. */
function passes({ probability }: Fact | Forget, threshold: number): boolean {
  return probability > 0 && probability >= threshold;
}
