import { asksIn } from '../language/asks.js';
import { USER } from '../language/statement.js';
import { has, type IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import { fitOf, type Fit } from './fit.js';
import { followLinks } from './hops.js';
import { cleanQuery } from './query.js';
import { readQuestion, type Question } from './question.js';
import { rank } from './rank.js';
import { compare } from './comparison.js';
import { entityKey } from './terms.js';
import type { Hit, QueryOptions, Routing, RoutingKnobs, StopReason } from './types.js';
import type { Similarity } from './vectors.js';

/** What was written lately is the likelier to be meant. */
const HOT_FACTOR = 1.2;
const MIN_DEPTH = 48;
const MIN_RERANKED = 16;
/** A chain is followed this far even if `max_hops` is lower, since only its end shows that it fits. */
const MIN_HOPS_LOOKED_AT = 3;
/** A perfect fit scores this, and up to `PRIOR_SHARE` more for confidence and importance. */
const FIT_SHARE = 0.85;
const PRIOR_SHARE = 0.1;
const NEAREST_RECORDS = 16;
/** A record with no more of a question's words than this does not cover it. */
const UNCOVERED_SHARE = 0.5;
const ABOUT_ME =
  /(?<!(?:on|from|given|using) what you )\b(?:know|remember) about me\b|\babout myself\b|\bwho am i\b(?! \w)|关于我(?!的)|我是谁/i;
const NEVER_TOLD =
  /\b(?:never|n't|not) (?:told|mentioned|said|tell|shared)\b|n't (?:told|mentioned)|[没未]有?(?:告诉|说过|提过)/i;

/** A record, or a chain of records, that may answer a question. */
interface Candidate extends Fit {
  records: IndexedRecord[];
}

interface Findings {
  pages: Map<number, number>;
  /** Best first. */
  candidates: Candidate[];
}

function weighed({ kind, coverage, score }: Fit, records: IndexedRecord[]): Candidate {
  const prior = Math.min(...records.map((record) => record.prior)) / 100;
  return { kind, coverage, records, score: score * (FIT_SHARE + PRIOR_SHARE * prior) };
}

function isAllowed(record: IndexedRecord, knobs: RoutingKnobs): boolean {
  return !knobs.require_evidence || has(record, 'hasEvidence');
}

/** Index, pages, rerank and hops, for one question. */
function findCandidates(
  catalog: Catalog,
  question: Question,
  knobs: RoutingKnobs,
  similarity: Similarity | undefined,
): Findings {
  const accepts = (record: IndexedRecord): boolean => isAllowed(record, knobs);
  const depth = Math.max(MIN_DEPTH, 2 * knobs.top_k_records);
  const hits = rank(catalog, question.query, { depth, similarity, accepts });
  const pages = choosePages(catalog, hits, knobs);

  const comparisons = catalog
    .recordsAt(hits)
    .filter((record) => pages.has(record.page))
    .slice(0, Math.max(MIN_RERANKED, 2 * knobs.top_k_records))
    .map((record) => compare(catalog, question, record));
  const direct = comparisons.map((comparison) => {
    const fit = fitOf(question, comparison, similarity?.of(comparison.record.slot) ?? 0);
    return weighed(fit, [comparison.record]);
  });

  const kept = Math.min(knobs.max_hops, knobs.top_k_records);
  const maxHops = Math.max(kept, MIN_HOPS_LOOKED_AT);
  const chains = followLinks(catalog, question, comparisons, { maxHops, accepts }).map(
    ({ score, records }) =>
      weighed({ kind: 'words', score, coverage: score }, records.slice(0, kept)),
  );
  return { pages, candidates: [...direct, ...chains].sort((a, b) => b.score - a.score) };
}

function newestPages(catalog: Catalog, count: number): Set<number> {
  const pages = new Set<number>();
  for (const { page } of catalog.newestFirst()) {
    if (pages.size >= count) break;
    pages.add(page);
  }
  return pages;
}

/** The pages to read, best first, with their scores from 0 to 1. Each scores by its best hit. */
function choosePages(catalog: Catalog, hits: Hit[], knobs: RoutingKnobs): Map<number, number> {
  const hot = newestPages(catalog, knobs.hot_pages);
  const scores = new Map<number, number>();
  for (const { slot, score } of hits) {
    const page = catalog.records[slot]?.page;
    if (page === undefined || scores.has(page)) continue;
    scores.set(page, score * (hot.has(page) ? HOT_FACTOR : 1));
  }
  const best = [...scores].sort(([, a], [, b]) => b - a).slice(0, knobs.top_k_pages);
  const top = best[0]?.[1] || 1;
  return new Map(best.map(([page, score]) => [page, score / top]));
}

/** "What do you know about me?" has no word to look up: it takes the user's newest records. */
function aboutTheUser(catalog: Catalog, knobs: RoutingKnobs): Findings {
  const slots = catalog.terms.find(entityKey(USER))?.slots ?? [];
  const records = slots
    .flatMap((slot) => catalog.records[slot] ?? [])
    .filter((record) => isAllowed(record, knobs))
    .slice(-knobs.top_k_records)
    .reverse();
  const pages = [...new Set(records.map((record) => record.page))];
  const chosen = new Map(pages.slice(0, knobs.top_k_pages).map((p) => [p, 1]));
  const candidates = records
    .filter((record) => chosen.has(record.page))
    .map((record) => weighed({ kind: 'words', score: 1, coverage: 1 }, [record]));
  return { pages: chosen, candidates: candidates.sort((a, b) => b.score - a.score) };
}

/** The best score less that of the best rival. A part of the best chain is no rival. */
function marginOf([best, ...others]: Candidate[]): number {
  if (!best) return 0;
  const rival = others.find(({ records }) =>
    records.some((record) => !best.records.includes(record)),
  );
  return best.score - (rival?.score ?? 0);
}

function passing({ candidates }: Findings, knobs: RoutingKnobs): Candidate[] {
  if (marginOf(candidates) < knobs.min_read_margin) return [];
  return candidates.filter(({ score }) => score > 0 && score >= knobs.read_threshold);
}

/** Up to `limit` records with their scores and hops. A chain is taken whole or not at all. */
function take(candidates: Candidate[], limit: number): Map<number, { score: number; hop: number }> {
  const taken = new Map<number, { score: number; hop: number }>();
  for (const { records, score } of candidates) {
    const fresh = records.filter((record) => !taken.has(record.slot));
    if (taken.size + fresh.length > limit) continue;
    for (const record of fresh) taken.set(record.slot, { score, hop: records.indexOf(record) });
  }
  return taken;
}

function abstentionReason(
  text: string,
  questions: Question[],
  best: Candidate | undefined,
  knobs: RoutingKnobs,
): StopReason {
  if (best && best.score > 0 && best.score >= knobs.read_threshold) {
    return 'insufficient_evidence_margin';
  }
  if (NEVER_TOLD.test(text)) return 'explicit_unknown_request';
  if (questions.length === 0 && !ABOUT_ME.test(text)) {
    return text.includes('?') ? 'no_attribute_recognised' : 'router_abstained';
  }
  if (!best || best.score === 0) return 'no_relevant_evidence';
  const hasEnoughWords = best.kind !== 'words' || best.coverage > UNCOVERED_SHARE;
  const isCovered = best.kind !== 'near-miss' && hasEnoughWords;
  return isCovered ? 'below_read_threshold' : 'attribute_not_covered';
}

export function route(
  catalog: Catalog,
  query: string,
  knobs: RoutingKnobs,
  { vector }: QueryOptions,
): Routing {
  const started = performance.now();
  const text = cleanQuery(query);
  const questions = asksIn(text).map((ask) => readQuestion(catalog, ask));
  const encoded = performance.now();

  const similarity = catalog.vectors.compare(vector, NEAREST_RECORDS);
  const findings = questions.map((one) => findCandidates(catalog, one, knobs, similarity));
  if (ABOUT_ME.test(text)) findings.push(aboutTheUser(catalog, knobs));

  const topOf = ({ candidates }: Findings): number => candidates[0]?.score ?? 0;
  findings.sort((a, b) => topOf(b) - topOf(a));
  const answers = findings.map((one) => passing(one, knobs));
  // Each question's best answer goes first, so that one question cannot crowd out another.
  const ordered = [...answers.flatMap((all) => all.slice(0, 1)), ...answers.flat()];
  const taken = [...take(ordered, knobs.top_k_records)].sort(([, a], [, b]) => b.score - a.score);

  const leading = findings[answers.findIndex((all) => all.length > 0)] ?? findings[0];
  const best = leading?.candidates[0];
  const pages = new Map<number, number>();
  for (const [page, score] of findings.flatMap((one) => [...one.pages])) {
    if (!pages.has(page)) pages.set(page, score);
  }
  const trace: number[][] = [];
  for (const [slot, { hop }] of taken) (trace[hop] ??= []).push(slot);
  const hops = trace.filter((slots) => slots.length > 0);
  const found = best?.kind === 'mention' ? 'token_evidence_override' : 'evidence_found';

  return {
    need_memory: taken.length > 0,
    pages: [...pages.keys()],
    page_scores: [...pages.values()],
    slots: taken.map(([slot]) => slot),
    record_scores: taken.map(([, { score }]) => score),
    hop_count: hops.length,
    hop_trace: hops,
    confidence: taken[0]?.[1].score ?? 0,
    stop_reason: taken.length > 0 ? found : abstentionReason(text, questions, best, knobs),
    top_score: best?.score ?? 0,
    score_margin: marginOf(leading?.candidates ?? []),
    evidence_score: best?.coverage ?? 0,
    encode_seconds: (encoded - started) / 1000,
    route_seconds: (performance.now() - encoded) / 1000,
  };
}
