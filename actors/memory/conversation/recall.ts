import { withoutMiddle } from '../../../agent/text/clip.js';
import type { EarlierTurn, MemoryItem } from '../../../protocol/memory/messages.js';
import { MAX_BLOCK_TOKENS, showMemories } from '../block.js';
import type { Memory } from '../client.js';
import { countTokens } from '../tokens.js';
import { besides, idsOf } from './in-view.js';
import type { RecallReport, UserTurn } from './types.js';

/** A follow-up's topic is in the last few turns, and a long reply must not drown the user's words. */
const EARLIER = { turns: 6, charsAtEachEnd: 150 };

export interface Recalled {
  /** Without those that are in view already. */
  items: MemoryItem[];
  /** For the start of the user's message, never a system message. Undefined if there are no items. */
  block: string | undefined;
  report: RecallReport;
}

export interface RecallOptions {
  maxTokens?: number;
  /** The memories that earlier turns of the same prompt show. */
  inView?: readonly MemoryItem[];
}

/** What a turn's prompt is to show. All of it counts as recalled, so the caller must send it. */
export async function recall(
  memory: Memory,
  { id, text, nm2, earlier = [] }: UserTurn,
  { maxTokens = MAX_BLOCK_TOKENS, inView = [] }: RecallOptions = {},
): Promise<Recalled> {
  const { items: all, ...found } = await memory.recall({
    query: text,
    earlier: earlier.slice(-EARLIER.turns).map(shortened),
    origin: id,
    maxTokens,
    nm2,
  });
  const items = besides(all, inView);
  const block = showMemories(items);
  const report = { ...found, record_ids: idsOf(all), injected_tokens: countTokens(block ?? '') };
  return { items, block, report };
}

function shortened({ role, text }: EarlierTurn): EarlierTurn {
  const chars = EARLIER.charsAtEachEnd;
  return { role, text: text.length > 2 * chars ? withoutMiddle(text, chars, ' … ') : text };
}
