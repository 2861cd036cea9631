import { findCandidates, isAllowed, weighed, type Candidate, type Findings } from './candidates.js';
import type { Catalog } from './catalog.js';
import { asksIn } from '../language/asks.js';
import { USER } from '../language/statement.js';
import { cleanQuery } from './query.js';
import { readQuestion, type Question } from './question.js';
import { entityKey } from './terms.js';
import type { QueryOptions, Routing, RoutingKnobs, StopReason } from './types.js';

const NEAREST_RECORDS = 16;
/** A record with no more of a question's words than this does not cover it. */
const UNCOVERED_SHARE = 0.5;
const ABOUT_ME =
  /(?<!(?:on|from|given|using) what you )\b(?:know|remember) about me\b|\babout myself\b|\bwho am i\b(?! \w)|关于我(?!的)|我是谁/i;
const NEVER_TOLD =
  /\b(?:never|n't|not) (?:told|mentioned|said|tell|shared)\b|n't (?:told|mentioned)|[没未]有?(?:告诉|说过|提过)/i;

/** "What do you know about me?" has no word to look up: it takes the user's newest records. */
function aboutTheUser(catalog: Catalog, knobs: RoutingKnobs): Findings {
  const slots = catalog.terms.find(entityKey(USER))?.slots ?? [];
  const cards = slots
    .flatMap((slot) => catalog.cards[slot] ?? [])
    .filter((card) => isAllowed(card, knobs))
    .slice(-knobs.top_k_records)
    .reverse();
  const pages = [...new Set(cards.map((card) => card.page))];
  const chosen = new Map(pages.slice(0, knobs.top_k_pages).map((p) => [p, 1]));
  const candidates = cards
    .filter((card) => chosen.has(card.page))
    .map((card) => weighed({ kind: 'words', score: 1, coverage: 1 }, [card]));
  return { pages: chosen, candidates: candidates.sort((a, b) => b.score - a.score) };
}

/** The best score less that of the best rival. A part of the best chain is no rival. */
function marginOf([best, ...others]: Candidate[]): number {
  if (!best) return 0;
  const rival = others.find(({ cards }) => cards.some((card) => !best.cards.includes(card)));
  return best.score - (rival?.score ?? 0);
}

function passing({ candidates }: Findings, knobs: RoutingKnobs): Candidate[] {
  if (marginOf(candidates) < knobs.min_read_margin) return [];
  return candidates.filter(({ score }) => score > 0 && score >= knobs.read_threshold);
}

/** Up to `limit` records with their scores and hops. A chain is taken whole or not at all. */
function take(candidates: Candidate[], limit: number): Map<number, { score: number; hop: number }> {
  const taken = new Map<number, { score: number; hop: number }>();
  for (const { cards, score } of candidates) {
    const fresh = cards.filter((card) => !taken.has(card.slot));
    if (taken.size + fresh.length > limit) continue;
    for (const card of fresh) taken.set(card.slot, { score, hop: cards.indexOf(card) });
  }
  return taken;
}

function whyNot(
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

  const nearness = catalog.vectors.compare(vector, NEAREST_RECORDS);
  const findings = questions.map((one) => findCandidates(catalog, one, knobs, nearness));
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
    stop_reason: taken.length > 0 ? found : whyNot(text, questions, best, knobs),
    top_score: best?.score ?? 0,
    score_margin: marginOf(leading?.candidates ?? []),
    evidence_score: best?.coverage ?? 0,
    encode_seconds: (encoded - started) / 1000,
    route_seconds: (performance.now() - encoded) / 1000,
  };
}
