// What queries need of an embedding model. Any of them sets off the work on records that wait for one.
import { withoutMiddle } from '../../../agent/text/clip.js';
import type { Address } from '../../../protocol/address.js';
import type { Unembedded } from '../../../protocol/memory/messages.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { isLive, KEYS, PREFIX, type Head, type StoredRecord } from '../layout.js';
import { headOf } from './index-cache.js';

const TEXTS_PER_EMBEDDING = 24;
const EMBEDDED_CHARS = 2000;
/** A read waits for this few records, so that it finds what was just written. */
const AWAITED = { records: 24, milliseconds: 2000 };

/** The process's embedding model, as a memory's thread reaches it. */
export interface VectorSource {
  readonly model: string;
  embedQuery(text: string): Promise<Float32Array | undefined>;
  /**
   * Sets off the embedding of a memory's records, and waits this long for its end, but never for a
   * download. Resolves to whether a model is there or on its way.
   */
  fill(address: Address, patienceMs: number): Promise<boolean>;
}

export interface QueryVector {
  model: string;
  vector: Float32Array;
}

/** Undefined if the search must go by words alone. A memory with no records needs no model. */
export async function embedQuery(
  source: VectorSource | undefined,
  text: string,
  context: QueryContext,
): Promise<QueryVector | undefined> {
  const head = source && (await headOf(context));
  if (!head?.counts.active || !source || text.trim() === '') return undefined;
  const waiting = head.size - embeddedBy(source.model, head);
  const filling = (patienceMs: number): unknown =>
    waiting > 0 && source.fill(context.self, patienceMs);
  const [vector] = await Promise.all([source.embedQuery(shortened(text)), filling(0)]);
  // Afterwards, so that the time that a model takes to load is not counted.
  if (vector && waiting <= AWAITED.records) await filling(AWAITED.milliseconds);
  return vector && { model: source.model, vector };
}

/** How many records wait for a vector after this long. None do if no model is to be had. */
export async function countPending(
  source: VectorSource | undefined,
  patienceMs: number,
  context: QueryContext,
): Promise<number> {
  if (!source) return 0;
  const count = (head: Head): number => head.size - embeddedBy(source.model, head);
  const isComing =
    count(await headOf(context)) > 0 && (await source.fill(context.self, patienceMs));
  return isComing ? count(await headOf(context)) : 0;
}

/** The next records that this model has not seen. What was forgotten is sent to no model. */
export async function nextUnembedded(model: string, context: QueryContext): Promise<Unembedded> {
  const head = await headOf(context);
  const start = embeddedBy(model, head);
  const range = { from: KEYS.record(start), limit: TEXTS_PER_EMBEDDING };
  const entries = await context.keyspace.list<StoredRecord>(PREFIX.records, range);
  const texts = entries.map(([, record]) => (isLive(record) ? textOf(record) : ''));
  return { model: head.embedding?.model, epoch: head.epoch, start, texts };
}

function embeddedBy(model: string, { embedding }: Head): number {
  return embedding?.model === model ? embedding.count : 0;
}

function textOf({ speaker, text }: StoredRecord): string {
  return shortened(speaker ? `${speaker}: ${text.trim()}` : text);
}

function shortened(whole: string): string {
  const text = whole.trim();
  return text.length > EMBEDDED_CHARS ? withoutMiddle(text, EMBEDDED_CHARS / 2, '\n') : text;
}
