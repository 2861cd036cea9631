import { fingerprint } from '../../protocol/codec.js';
import {
  MEMORY_LIMITS,
  MemoryRefusal,
  type CompactReply,
  type ContextMessage,
  type Knobs,
} from '../../protocol/memory/index.js';
import type { Conversation } from './batches.js';
import type { Passage, Stored } from '../../protocol/memory/messages.js';
import { countTokens, splitByTokens } from './tokens.js';

const COMPACTS_AT = 0.9;
const MAX_CHUNKS = 100_000;
/** Instructions are not memories: they stay in the window, whatever their age. */
const INSTRUCTION_ROLES = ['system', 'developer'];
const SPEAKING_ROLES = ['user', 'assistant'];

interface Plan {
  archive: Conversation;
  report: Omit<CompactReply, keyof Stored>;
}

/** Splits a context into its recent end, which stays, and chunks of the rest, which become records. */
export function planCompaction(messages: ContextMessage[], knobs: Knobs, force: boolean): Plan {
  const total = tokensIn(messages);
  const isDue = force || total >= knobs.kv_budget_tokens * COMPACTS_AT;
  const { old, hot } = isDue ? splitByAge(messages, knobs) : { old: [], hot: messages };
  const passages = passagesOf(old, knobs);
  return {
    archive: { type: 'context', conversation: passages.at(-1)?.key ?? '', passages },
    report: {
      compacted: passages.length > 0,
      total_tokens: total,
      budget_tokens: knobs.kv_budget_tokens,
      archived_tokens: tokensIn(old),
      hot_window: { tokens: tokensIn(hot), messages: hot },
    },
  };
}

function splitByAge(
  messages: ContextMessage[],
  knobs: Knobs,
): Record<'old' | 'hot', ContextMessage[]> {
  const old: ContextMessage[] = [];
  const hot: ContextMessage[] = [];
  let room = knobs.kv_keep_recent_tokens;
  for (const { role, content } of messages.toReversed()) {
    if (INSTRUCTION_ROLES.includes(role.toLowerCase())) {
      hot.push({ role, content });
      continue;
    }
    const kept = room > 0 ? endWithin(content, room, knobs) : '';
    const isWhole = room > 0 && kept === content;
    if (isWhole || kept !== '') hot.push({ role, content: kept });
    if (!isWhole) old.push({ role, content: content.slice(0, content.length - kept.length) });
    room = isWhole ? room - countTokens(content) : 0;
  }
  return { old: old.reverse(), hot: hot.reverse() };
}

/** The whole text if it fits, and otherwise those of its last chunks that do. */
function endWithin(text: string, maxTokens: number, knobs: Knobs): string {
  if (countTokens(text) <= maxTokens) return text;
  let start = text.length;
  let room = maxTokens;
  for (const chunk of chunksOf(text, knobs).reverse()) {
    room -= countTokens(chunk);
    if (room < 0) break;
    start -= chunk.length;
  }
  return text.slice(start);
}

/** A chunk's key covers all before it, so a context that has grown stores only its new chunks. */
function passagesOf(messages: ContextMessage[], knobs: Knobs): Passage[] {
  const passages: Passage[] = [];
  let key = '';
  for (const { role, content } of messages) {
    const source = SPEAKING_ROLES.includes(role.toLowerCase()) ? 'context' : 'tool';
    let origin: string | undefined;
    for (const text of chunksOf(content, knobs).filter((chunk) => chunk.trim() !== '')) {
      key = fingerprint(key, role, text);
      origin ??= `context:${key}`;
      if (passages.push({ text, speaker: role, origin, source, key }) <= MAX_CHUNKS) continue;
      const fix = 'Raise context_chunk_tokens.';
      throw new MemoryRefusal('invalid', `This context makes over ${MAX_CHUNKS} chunks. ${fix}`);
    }
  }
  return passages;
}

function chunksOf(text: string, knobs: Knobs): string[] {
  return splitByTokens(text, knobs.context_chunk_tokens, MEMORY_LIMITS.text);
}

function tokensIn(messages: ContextMessage[]): number {
  return messages.reduce((sum, { content }) => sum + countTokens(content), 0);
}
