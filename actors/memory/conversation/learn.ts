// Asks the cheap tier what a turn teaches and what it takes back. `changes.ts` acts on the reply.
import { clip } from '../../../agent/text/clip.js';
import { messageOf } from '../../../protocol/errors.js';
import { knobsWith } from '../../../protocol/memory/index.js';
import type { OutlineRecord } from '../../../protocol/memory/messages.js';
import { addUp, type Usage } from '../../../protocol/usage.js';
import { Cancelled, Suspended } from '../../../runtime/errors.js';
import type { Memory } from '../client.js';
import { hasCue } from '../language/cues.js';
import { firstPage, furtherPages, type Page } from './candidates.js';
import { applyProposal } from './changes.js';
import { isSameValue } from './grounding.js';
import { lastQuestionOf, promptFor, proposalIn, type Proposal } from './proposal.js';
import type { AskCheap, LearnReport, UserTurn } from './types.js';

const MAX_QUOTED_CHARS = 200;
const CALLS_AT_ONCE = 4;
/** For a model whose window a full page overflows. */
const FEW_RECORDS = 24;
const OVERFLOW = /context|too (?:long|large)/i;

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
type Problem = { outcome: 'failed' | 'unreadable'; problem: string };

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

async function learnOnce({ memory, ask, wasRead }: Learner, turn: UserTurn): Promise<Findings> {
  // Reading it again could undo what has been changed since.
  if (wasRead || (await hasWritten(memory, turn))) return { outcome: 'repeat' };
  const knobs = knobsWith((await memory.config()).config, turn.nm2);
  const reader = new Reader(ask, turn);
  let page = await firstPage(memory, `${lastQuestionOf(turn) ?? ''}\n${turn.text}`);
  let proposal = await reader.read(page);
  if (overflowed(proposal) && page.records.length > FEW_RECORDS) {
    page = { records: page.records.slice(0, FEW_RECORDS), isLast: false };
    reader.shown.length = 0;
    proposal = await reader.read(page);
  }
  if ('problem' in proposal) return { ...proposal, ...reader.spent };

  const asks_to_forget = proposal.asksToForget || proposal.forget.length > 0;
  const mayForget = asks_to_forget || hasCue(turn.text, 'forgetting');
  const is_partial =
    (mayForget || proposal.needsMore) &&
    !page.isLast &&
    !(await reader.readOn(await furtherPages(memory, page.records), proposal, mayForget));
  return {
    outcome: 'read',
    ...(await applyProposal(proposal, { memory, turn, knobs, held: reader.shown })),
    asks_to_forget,
    is_partial,
    auto_memory_probability: highest(proposal.facts),
    auto_memory_forget_probability: highest(proposal.forget),
    ...reader.spent,
  };
}

async function hasWritten(memory: Memory, { id }: UserTurn): Promise<boolean> {
  const { records } = await memory.records({ status: 'all', origin: id, limit: 1 });
  return records.length > 0;
}

function overflowed(reply: Proposal | Problem): boolean {
  return 'problem' in reply && reply.outcome === 'failed' && OVERFLOW.test(reply.problem);
}

function highest(items: { probability: number }[]): number {
  return Math.max(0, ...items.map(({ probability }) => probability));
}

/** One turn's calls to the cheap tier. */
class Reader {
  /** By their numbers, which go on from one page to the next. */
  readonly shown: OutlineRecord[] = [];
  readonly spent: { usage?: Usage } = {};
  #calls = 0;

  constructor(
    private readonly ask: AskCheap,
    private readonly turn: UserTurn,
  ) {}

  async read({ records, isLast }: Page): Promise<Proposal | Problem> {
    const first = this.shown.length + 1;
    const held = records.toSorted((left, right) => left.slot_index - right.slot_index);
    const prompt = promptFor(this.turn, { held, first, isWhole: isLast && first === 1 });
    this.shown.push(...held);
    let reply: Awaited<ReturnType<AskCheap>>;
    try {
      reply = await this.ask(prompt, this.#calls++);
    } catch (error) {
      if (error instanceof Suspended || error instanceof Cancelled) throw error;
      return { outcome: 'failed', problem: messageOf(error) };
    }
    const { message, usage } = reply;
    this.spent.usage = this.spent.usage ? addUp(this.spent.usage, usage) : usage;
    const proposal = proposalIn(message.text);
    if (!proposal) {
      const quoted = JSON.stringify(clip(message.text, MAX_QUOTED_CHARS));
      return { outcome: 'unreadable', problem: `The cheap tier replied ${quoted}.` };
    }
    // A number from another page is a slip, and names a record that this call never saw.
    const isShown = (record: number): boolean => record >= first && record < first + held.length;
    return first === 1
      ? proposal
      : {
          ...proposal,
          forget: proposal.forget.filter(({ record }) => isShown(record)),
          facts: proposal.facts.filter(({ replaces = 0 }) => isShown(replaces)),
        };
  }

  /** Adds to `proposal` what it forgets or replaces on further pages. False if some went unread. */
  async readOn(pages: Page[], proposal: Proposal, mayForget: boolean): Promise<boolean> {
    const { length } = this.shown;
    const unseen = proposal.forget.filter(({ record }) => record > length);
    proposal.forget = proposal.forget.filter(({ record }) => record <= length);
    for (const { record } of unseen) {
      proposal.malformed.push({ kind: 'forget', reason: 'not_shown', detail: `record ${record}` });
    }
    for (const fact of proposal.facts) if ((fact.replaces ?? 0) > length) delete fact.replaces;

    for (let start = 0; start < pages.length; start += CALLS_AT_ONCE) {
      const calls = pages.slice(start, start + CALLS_AT_ONCE).map((page) => this.read(page));
      // No call may outlive a handler that is suspended.
      await Promise.allSettled(calls);
      const replies = await Promise.all(calls);
      for (const reply of replies) if (!('problem' in reply)) merge(proposal, reply);
      if (replies.some((reply) => 'problem' in reply)) return false;
      // An update is done once it has found its records. A topic to forget may be anywhere.
      const { facts } = proposal;
      if (!mayForget && facts.length > 0 && facts.every(({ replaces }) => replaces)) return true;
    }
    return pages.at(-1)?.isLast ?? true;
  }
}

function merge(proposal: Proposal, { forget, facts }: Proposal): void {
  proposal.forget.push(...forget);
  const others = proposal.facts.filter(
    ({ value, replaces }) =>
      replaces !== undefined || !facts.some((fact) => isSameValue(fact.value, value)),
  );
  proposal.facts = [...others, ...facts];
}
