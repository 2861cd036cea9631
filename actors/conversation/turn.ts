// One turn of a conversation. Chat and the NM2 benchmark both run it, so NM2 measures what users get.
import { DOES_NOT_FIT } from '../../agent/loop/model-caller.js';
import type { Address } from '../../protocol/address.js';
import type { Turn } from '../../protocol/conversation.js';
import { messageOf } from '../../protocol/errors.js';
import type { SkillCall, SkillResult } from '../../protocol/skills.js';
import { Cancelled, Suspended } from '../../runtime/errors.js';
import { Memory } from '../memory/client.js';
import { besides, idsOf, outdatedAmong } from '../memory/conversation/in-view.js';
import {
  endsOf,
  memoryForTurn,
  type AskCheap,
  type MemoryMode,
  type TurnReport,
  type UserTurn,
} from '../memory/conversation/index.js';
import type { MemoryItem } from '../memory/conversation/recall.js';
import { actorPort } from '../memory/port.js';
import { History, withAdditions, type Additions, type HistoryOptions } from './history.js';

/** The user's message, with the start of its files and the time, if the agent is to see them. */
type NewTurn = Pick<Turn, 'number' | 'text' | 'files'> & Omit<Additions, 'memories'>;

/** What the agent is given to answer a turn. */
export type Prompt = Required<Pick<SkillCall, 'task' | 'history' | 'said' | 'followsToolOutput'>> &
  Pick<SkillCall, 'time'>;

export type Reply = Pick<SkillResult, 'isDone' | 'text' | 'isTrusted' | 'toolCalls' | 'warnings'>;

export interface TurnOptions extends HistoryOptions {
  memory: {
    address: Address;
    mode: MemoryMode;
    /** Asks the cheap tier, in a step, what the turn teaches. */
    ask: AskCheap;
    /** The `origin` of the records that are learned from the turn with this number. */
    originOf(number: number): string;
    /** Told what was learned and recalled, before the agent runs. */
    onReport?(report: TurnReport): Promise<void>;
  };
  /** The agent's own limit on the history that it sees. */
  maxHistoryTokens?: number;
  /** Whether later turns repeat this turn's memories and files. */
  keepsAdditions: boolean;
  /** Runs the agent. If the prompt does not fit, it is called again with less history. */
  reply(prompt: Prompt, attempt: number): Promise<Reply>;
}

/**
 * Learns from the user's message, recalls what bears on it, and has the agent answer. The history
 * is read from the actor's keyspace, and the caller adds the result to it with `endTurn`.
 */
export async function takeTurn(turn: NewTurn, options: TurnOptions): Promise<Turn> {
  const { number, text, files, attached, time } = turn;
  const { account, memory } = options;
  const history = await History.load(options);
  const { recalled, outdated, report } = await consultMemory(turn, history.memories, options);
  if (report) await memory.onReport?.(report);
  history.forget(outdated);

  let reply: Reply;
  let additions: Additions;
  for (let attempt = 1; ; attempt++) {
    await history.fit(`history-${attempt}`);
    const memories = besides(recalled, history.memoriesShown(options.maxHistoryTokens));
    additions = { memories, attached, time };
    const prompt = {
      task: withAdditions(text, additions),
      time,
      history: history.shown(),
      said: [...history.turns, turn].map((said) => wordsOf(said, options)),
      followsToolOutput: history.followsToolOutput || files.length > 0,
    };
    reply = await options.reply(prompt, attempt);
    const mayFitWithLess = reply.toolCalls === 0 && reply.text.includes(DOES_NOT_FIT);
    if (reply.isDone || !mayFitWithLess || !history.tighten()) break;
  }
  await history.save(reply);
  if (options.keepsAdditions && reply.isDone) history.keep(number, additions);

  for (const warning of reply.warnings ?? []) account.warn(warning);
  const { warnings = [] } = account.effort();
  const ending = reply.isDone ? 'answered' : 'failed';
  return { number, text, files, ending, reply: reply.text, warnings };
}

interface Recall {
  recalled: MemoryItem[];
  /** The ids of the memories in the history that must no longer be shown. */
  outdated: string[];
  report?: TurnReport;
}

/** If memory fails, the turn goes on with a warning and shows no memories at all. */
async function consultMemory(
  turn: NewTurn,
  inHistory: MemoryItem[],
  options: TurnOptions,
): Promise<Recall> {
  const { context, account } = options;
  const { address, mode, ask } = options.memory;
  const memory = new Memory(actorPort(context, address, 'memory'));
  try {
    const { items, report } = await memoryForTurn(wordsOf(turn, options), { mode, memory, ask });
    if (report.learn?.problem) account.warn(`Nothing was remembered. ${report.learn.problem}`);
    return { recalled: items, outdated: await outdatedAmong(inHistory, context, address), report };
  } catch (error) {
    if (error instanceof Suspended || error instanceof Cancelled) throw error;
    account.warn(`The turn went on without your memory. ${messageOf(error)}`);
    return { recalled: [], outdated: idsOf(inHistory) };
  }
}

/** The user's own words, as memory reads them. */
function wordsOf({ number, text }: NewTurn, { memory }: TurnOptions): UserTurn {
  return { id: memory.originOf(number), text: endsOf(text) };
}
