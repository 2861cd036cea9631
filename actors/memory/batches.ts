import { fingerprint } from '../../protocol/codec.js';
import {
  MEMORY_LIMITS,
  MemoryRefusal,
  type CompactRequest,
  type ContextMessage,
  type IngestRequest,
} from '../../protocol/memory/index.js';
import type { Batch, Passage } from '../../protocol/memory/messages.js';

/** One more passage of the greatest size still leaves a message under its limit of 1 MB. */
const BATCH_BYTES = 500_000;
const BATCH_PASSAGES = 1000;
const PASSAGE_OVERHEAD_BYTES = 100;

export type Conversation = Omit<Batch, 'start' | 'following'>;

/** Its name is a hash of its content, so a retried call stores nothing twice. */
export function conversationOf({ time, turns }: IngestRequest): Conversation {
  checkLength(turns.map(({ text }) => text));
  const passages = turns.map(({ id, speaker, text }) => ({
    text,
    speaker,
    origin: String(id),
    source: speaker.trim().toLowerCase() === 'tool' ? 'tool' : 'conversation',
  }));
  const seconds = time === undefined ? undefined : secondsOf(time);
  const conversation = fingerprint(String(seconds), JSON.stringify(passages));
  return { type: 'turn', conversation, time: seconds, passages };
}

export function contextOf({ messages, text }: CompactRequest): ContextMessage[] {
  if ((messages === undefined) === (text === undefined)) {
    throw new MemoryRefusal('invalid', 'Give either messages or text to compact.');
  }
  const context = messages ?? [{ role: 'user', content: text ?? '' }];
  checkLength(context.map(({ content }) => content));
  return context;
}

export function* batchesOf({ passages, ...conversation }: Conversation): Generator<Batch> {
  let start = 0;
  let bytes = 0;
  for (const [index, passage] of passages.entries()) {
    const end = index + 1;
    const following = passages.length - end;
    bytes += bytesOf(passage);
    if (following > 0 && bytes < BATCH_BYTES && end - start < BATCH_PASSAGES) continue;
    yield { ...conversation, start, following, passages: passages.slice(start, end) };
    start = end;
    bytes = 0;
  }
}

function bytesOf({ text, speaker, origin }: Passage): number {
  return Buffer.byteLength(text + speaker + origin) + PASSAGE_OVERHEAD_BYTES;
}

/** JavaScript would read a time with no offset in this machine's zone. */
function secondsOf(time: string): number {
  const lacksOffset = /[T ][\d:.]+$/.test(time);
  return Date.parse(lacksOffset ? `${time}Z` : time) / 1000;
}

function checkLength(texts: string[]): void {
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  if (length <= MEMORY_LIMITS.conversation) return;
  const limit = `the limit of ${MEMORY_LIMITS.conversation} for one call`;
  throw new MemoryRefusal('invalid', `${length} characters of text are over ${limit}.`);
}
