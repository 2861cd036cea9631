import { messageOf } from '../../../protocol/errors.js';
import { knobsWith, type MemoryRecord } from '../../../protocol/memory/index.js';
import { Cancelled, Suspended } from '../../../runtime/errors.js';
import { clip } from '../../../agent/text/clip.js';
import type { Memory } from '../client.js';
import { ChangeMaker, type Situation } from './changes.js';
import { promptFor, proposalIn } from './proposal.js';
import type { AskCheap, LearnReport, UserTurn } from './types.js';

const RELATED_RECORDS = 12;
/** "I have moved" and "forget that" share no word with the records that they mean. */
const NEWEST_RECORDS = 20;
const MAX_QUOTED_CHARS = 200;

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
  const { records: related } = await memory.search({ query: text, top_k: RELATED_RECORDS });
  const byId = new Map([...newest, ...related].map((record) => [record.record_id, record]));
  const active = [...byId.values()].filter(({ status }) => status === 'active');
  return active.sort((left, right) => left.slot_index - right.slot_index);
}

async function read({ memory, ask }: Learner, situation: Situation): Promise<Findings> {
  let reply: Awaited<ReturnType<AskCheap>>;
  try {
    reply = await ask(promptFor(situation.turn.text, situation.held));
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
    ...(await new ChangeMaker(memory, situation).make(proposal)),
    auto_memory_probability: highest(proposal.facts),
    auto_memory_forget_probability: highest(proposal.forget),
    usage,
  };
}

function highest(items: { probability: number }[]): number {
  return Math.max(0, ...items.map(({ probability }) => probability));
}
