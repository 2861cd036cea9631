// Chooses what a chat turn is shown of a memory, and says why the rest is left out.
import type { z } from 'zod';
import type { Decision, KnobChanges, LeftOutReason } from '../../../protocol/memory/index.js';
import type { PromptReport } from '../../../protocol/memory/index.js';
import type { MemoryItem, QUERIES, RecallRequest } from '../../../protocol/memory/messages.js';
import type { QueryContext } from '../../../runtime/actor.js';
import { fitsIn, itemOf, thoseThatFit } from '../block.js';
import { probabilityOf } from '../language/classifiers.js';
import { readMessage } from '../language/turns.js';
import { hasEvidence, pageIdOf, pageOf, type Head, type StoredRecord } from '../layout.js';
import { excerptOf } from '../retrieval/excerpt.js';
import type { Routing, Selected } from '../retrieval/index.js';
import { MAX_RECORD_TOKENS } from '../retrieval/selection.js';
import { headOf } from './index-cache.js';
import type { QueryVector } from './meaning.js';
import { decisionOf, embedAll, epochOf, hitsOf, lookUp, vectorFor } from './read.js';
import type { Finders, Found } from './read.js';

type Recalled = z.infer<typeof QUERIES.recall.replies>;

/** To take a request for small talk would lose its memories, so the classifier must be sure. */
const SMALL_TALK = { probability: 0.7, maxChars: 60 };
const MAX_LISTED = 10;

interface Finding {
  selection: PromptReport['selection'];
  /** The knobs that the user has set. Only these bind a chat. */
  knobs: KnobChanges;
  routing: Routing;
  /** In the order in which they get room. */
  hits: Selected[];
  /** The message, and its reading as a follow-up, if they were searched. */
  texts?: string[];
  /** How many records the search passed over for `require_evidence`. */
  unsupported?: number;
  embedSeconds: number;
}

interface Candidate extends Selected {
  record: StoredRecord;
  item: MemoryItem;
}

export async function recall(
  finders: Finders,
  request: RecallRequest,
  context: QueryContext,
): Promise<Recalled> {
  const started = performance.now();
  const head = await headOf(context);
  const found =
    (await findAll(finders, request, context, head)) ?? (await findBest(finders, request, context));
  const { selection, routing, embedSeconds } = found.finding;
  const { shown, left_out } = withinLimits(found, request);
  return {
    items: shown.map(({ item }) => item),
    decision: decisionFor(shown, routing),
    prompt: {
      selection,
      probe: routing.stop_reason,
      standing: shown.filter(({ isStanding }) => isStanding).map(({ item }) => item.record_id),
      left_out,
    },
    encode_seconds: embedSeconds,
    route_seconds: (performance.now() - started) / 1000 - embedSeconds,
    epoch: epochOf(found.head),
    address: context.self,
  };
}

function knobsSet({ knobs }: Head, { nm2 = {} }: RecallRequest): KnobChanges {
  const given = Object.entries(nm2).filter(([, value]) => value !== undefined);
  return { ...knobs, ...Object.fromEntries(given) };
}

/** These two limit the probe's scores, so whoever sets one gets the probe's records alone. */
function asksForProbe({ read_threshold = 0, min_read_margin = 0 }: KnobChanges): boolean {
  return read_threshold > 0 || min_read_margin > 0;
}

/** Undefined unless the whole memory fits, and the knobs allow it. It needs no embedding model. */
async function findAll(
  { indexes }: Finders,
  request: RecallRequest,
  context: QueryContext,
  head: Head,
): Promise<Found<Finding> | undefined> {
  const knobs = knobsSet(head, request);
  const { top_k_records = Infinity, top_k_pages = Infinity } = knobs;
  const { active } = head.counts;
  const isAllowed = active <= top_k_records && pageOf(head.size - 1) < top_k_pages;
  // Each record takes a token at least.
  if (!isAllowed || asksForProbe(knobs) || active > request.maxTokens) return undefined;
  if (!(await indexes.indexOf(context, head)).retrieval.mayFitIn(request.maxTokens)) {
    return undefined;
  }

  const found = await lookUp(indexes, context, {
    nm2: request.nm2,
    find({ retrieval }, all): Finding {
      const routing = retrieval.route(request.query, all);
      const hits = retrieval.everything(hitsOf(routing));
      return { selection: 'whole', knobs, routing, hits, embedSeconds: 0 };
    },
  });
  const items = [...found.records.values()].map((record) => itemOf(record));
  return fitsIn(items, request.maxTokens) ? found : undefined;
}

async function findBest(
  finders: Finders,
  request: RecallRequest,
  context: QueryContext,
): Promise<Found<Finding>> {
  const { query, earlier, nm2, maxTokens } = request;
  const message = readMessage(query, earlier);
  const { inContext } = message;
  const texts = message.isSmallTalk ? [] : [query, ...(inContext ? [inContext] : [])];
  const embedding = embedAll(finders, texts, context);

  return lookUp(finders.indexes, context, {
    nm2,
    async find(index, all, head): Promise<Finding> {
      const { retrieval } = index;
      const knobs = knobsSet(head, request);
      const prepared = asksForProbe(knobs) ? [] : texts.map((text) => retrieval.prepare(text));
      const routing = retrieval.route(query, all);
      const { embeddings, seconds: embedSeconds } = await embedding;
      // The records that were just written may have got their vectors meanwhile.
      if (head.embedding?.count !== head.size && embeddings[0]) {
        await finders.indexes.indexOf(context, await headOf(context));
      }
      const vectors = embeddings.map((one) => vectorFor(index, one));
      if (asksForProbe(knobs)) {
        const probed = vectors[0] ? retrieval.route(query, all, { vector: vectors[0] }) : routing;
        const hits = hitsOf(probed).map((hit) => ({ ...hit, isStanding: false }));
        return { selection: 'probe', knobs, routing: probed, hits, embedSeconds };
      }
      const isSmallTalk =
        message.isSmallTalk ?? (!routing.need_memory && soundsLikeSmallTalk(query, embeddings[0]));
      const readings = prepared.map((byWords, place) => ({ byWords, vector: vectors[place] }));
      const hits = retrieval.select({
        ...(isSmallTalk ? { readings: [], answers: [] } : { readings, answers: hitsOf(routing) }),
        maxTokens,
        requiresEvidence: all.require_evidence,
      });
      const searched = inContext ? 'follow_up' : 'search';
      const selection = isSmallTalk ? 'small_talk' : searched;
      const unsupported = all.require_evidence ? retrieval.countWithoutEvidence() : 0;
      return { selection, knobs, routing, hits, texts, unsupported, embedSeconds };
    },
  });
}

function soundsLikeSmallTalk(message: string, embedding: QueryVector | undefined): boolean {
  if (!embedding || message.length > SMALL_TALK.maxChars) return false;
  const probability = probabilityOf('small-talk', embedding.vector, embedding.model) ?? 0;
  return probability >= SMALL_TALK.probability;
}

function withinLimits(
  { head, finding, records }: Found<Finding>,
  { query, origin, maxTokens }: RecallRequest,
): { shown: Candidate[]; left_out: PromptReport['left_out'] } {
  const { selection, knobs, texts = [query], unsupported = 0 } = finding;
  let shown: Candidate[] = [];
  for (const { slot, score, isStanding } of finding.hits) {
    const record = records.get(slot);
    if (!record) continue;
    const text = record.text.trim();
    const longest = selection === 'whole' ? Infinity : Math.min(MAX_RECORD_TOKENS, maxTokens / 2);
    const item = itemOf(record, excerptOf(text, texts, longest));
    if (isStanding) item.isStanding = true;
    shown.push({ slot, score, isStanding, record, item });
  }
  const unread = head.counts.active - shown.length - unsupported;

  const left_out: PromptReport['left_out'] = [];
  function keep(reason: LeftOutReason, test: (one: Candidate, rank: number) => boolean): void {
    const ids: string[] = [];
    shown = shown.filter((one, rank) => test(one, rank) || !ids.push(one.item.record_id));
    if (ids.length === 0) return;
    left_out.push({ reason, count: ids.length, record_ids: ids.slice(0, MAX_LISTED) });
  }
  const { require_evidence, top_k_pages = Infinity, top_k_records = Infinity } = knobs;
  keep('this_turn', ({ record }) => record.origin !== origin);
  keep('require_evidence', ({ record }) => !require_evidence || hasEvidence(record));
  const pages = new Set([...pagesOf(shown).keys()].slice(0, top_k_pages));
  keep('top_k_pages', ({ record }) => pages.has(pageOf(record.slot_index)));
  keep('top_k_records', (_, rank) => rank < top_k_records);
  if (selection !== 'whole') {
    const items = shown.map(({ item }) => item);
    const fitting = new Set(thoseThatFit(items, maxTokens));
    keep('no_room', ({ item }) => fitting.has(item));
  }
  if (unsupported > 0) {
    left_out.push({ reason: 'require_evidence', count: unsupported, record_ids: [] });
  }
  if (unread > 0) left_out.push({ reason: UNREAD[selection], count: unread, record_ids: [] });
  return { shown, left_out };
}

const UNREAD: Record<Finding['selection'], LeftOutReason> = {
  whole: 'no_room',
  search: 'ranked_lower',
  follow_up: 'ranked_lower',
  small_talk: 'small_talk',
  probe: 'refused_by_probe',
};

/** Each with the score of its first record. */
function pagesOf(candidates: Candidate[]): Map<number, number> {
  const pages = new Map<number, number>();
  for (const { record, score } of candidates) {
    const page = pageOf(record.slot_index);
    if (!pages.has(page)) pages.set(page, score);
  }
  return pages;
}

/** The probe's measures, with the records that are really shown. */
function decisionFor(shown: Candidate[], routing: Routing): Decision {
  const probed = decisionOf(routing, new Map(shown.map(({ slot, record }) => [slot, record])));
  const pages = pagesOf(shown);
  const need_memory = shown.length > 0;
  const overruled = need_memory ? 'evidence_found' : 'router_abstained';
  return {
    ...probed,
    need_memory,
    stop_reason: need_memory === probed.need_memory ? probed.stop_reason : overruled,
    page_ids: [...pages.keys()].map(pageIdOf),
    page_scores: [...pages.values()],
    record_ids: shown.map(({ item }) => item.record_id),
    record_scores: shown.map(({ score }) => score),
  };
}
