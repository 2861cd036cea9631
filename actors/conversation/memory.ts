import { partsOf, splitScope, type Address } from '../../protocol/address.js';
import type { OpenTurn } from '../../protocol/conversation.js';
import { messageOf } from '../../protocol/errors.js';
import type { ActorContext } from '../../runtime/actor.js';
import { Cancelled, Suspended } from '../../runtime/errors.js';
import type { Account } from '../../agent/loop/account.js';
import { Memory } from '../memory/client.js';
import {
  endsOf,
  memoryForTurn,
  type AskCheap,
  type UserTurn,
} from '../memory/conversation/index.js';
import { idsOf, outdatedAmong } from '../memory/conversation/in-view.js';
import type { MemoryItem } from '../memory/conversation/recall.js';
import type { Embedder } from '../memory/embedder.js';
import { actorPort } from '../memory/port.js';
import type { Message, ModelReply } from '../../agent/model/model.js';
import { LEARN_STEP } from './layout.js';

/** The user waits for it, so it should give up soon. */
export interface CheapModel {
  ask(messages: Message[], signal: AbortSignal): Promise<ModelReply>;
}

interface Parts {
  context: ActorContext;
  account: Account;
  cheap: CheapModel;
  embedder?: Embedder;
}

export function utteranceOf(turn: { number: number; text: string }, self: Address): UserTurn {
  const { name } = splitScope(partsOf(self).scope);
  return { id: `${name}.${turn.number}`, text: endsOf(turn.text) };
}

interface Consultation {
  recalled: MemoryItem[];
  /** The ids of those in the history that must no longer be shown. */
  outdated: string[];
}

/** Learns from the turn, and returns what memory has to say of it. A failure is only a warning. */
export async function consultMemory(
  turn: OpenTurn,
  inHistory: MemoryItem[],
  parts: Parts,
): Promise<Consultation> {
  const { context, account, embedder } = parts;
  const memory = new Memory(actorPort(context, turn.site.memory, 'memory'), embedder);
  try {
    const options = { mode: 'on', memory, ask: asStep(parts) } as const;
    const { items, report } = await memoryForTurn(utteranceOf(turn, context.self), options);
    if (report.learn?.problem) account.warn(`Nothing was remembered. ${report.learn.problem}`);
    return { recalled: items, outdated: await outdatedAmong(inHistory, context, turn.site.memory) };
  } catch (error) {
    if (error instanceof Suspended || error instanceof Cancelled) throw error;
    account.warn(`The turn went on without your memory. ${messageOf(error)}`);
    return { recalled: [], outdated: idsOf(inHistory) };
  }
}

/** A failure is journaled too, so that a resumed turn is the same turn. */
function asStep({ context, cheap }: Parts): AskCheap {
  return async (messages) => {
    const outcome = await context.step(LEARN_STEP, 'read', (signal) =>
      cheap.ask(messages, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        return { trouble: messageOf(error) };
      }),
    );
    if ('trouble' in outcome) throw new Error(outcome.trouble);
    return outcome;
  };
}
