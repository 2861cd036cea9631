import { has, type Card } from './card.js';
import type { Catalog } from './catalog.js';
import { fitOf, type Fit } from './fit.js';
import { followLinks } from './hops.js';
import { choosePages } from './pages.js';
import type { Question } from './question.js';
import { rank } from './rank.js';
import { read } from './reading.js';
import type { RoutingKnobs } from './types.js';
import type { Nearness } from './vectors.js';

const MIN_DEPTH = 48;
const MIN_RERANKED = 16;
/** A chain that the knobs cut short gives its first records. Only its end shows that they fit. */
const MIN_HOPS_LOOKED_AT = 3;
/** A perfect fit scores this, and up to `STANDING_SHARE` more for confidence and importance. */
const FIT_SHARE = 0.85;
const STANDING_SHARE = 0.1;

/** A record, or a chain of records, that may answer a question. */
export interface Candidate extends Fit {
  cards: Card[];
}

export interface Findings {
  pages: Map<number, number>;
  /** Best first. */
  candidates: Candidate[];
}

export function weighed({ kind, coverage, score }: Fit, cards: Card[]): Candidate {
  const standing = Math.min(...cards.map((card) => card.standing)) / 100;
  return { kind, coverage, cards, score: score * (FIT_SHARE + STANDING_SHARE * standing) };
}

export function isAllowed(card: Card, knobs: RoutingKnobs): boolean {
  return !knobs.require_evidence || has(card, 'hasEvidence');
}

/** Index, pages, rerank and hops, for one question. */
export function findCandidates(
  catalog: Catalog,
  question: Question,
  knobs: RoutingKnobs,
  nearness: Nearness | undefined,
): Findings {
  const accepts = (card: Card): boolean => isAllowed(card, knobs);
  const depth = Math.max(MIN_DEPTH, 2 * knobs.top_k_records);
  const hits = rank(catalog, question.query, { depth, nearness, accepts });
  const pages = choosePages(catalog, hits, knobs);

  const readings = catalog
    .cardsAt(hits)
    .filter((card) => pages.has(card.page))
    .slice(0, Math.max(MIN_RERANKED, 2 * knobs.top_k_records))
    .map((card) => read(catalog, question, card));
  const direct = readings.map((reading) => {
    const fit = fitOf(question, reading, nearness?.of(reading.card.slot) ?? 0);
    return weighed(fit, [reading.card]);
  });

  const kept = Math.min(knobs.max_hops, knobs.top_k_records);
  const maxHops = Math.max(kept, MIN_HOPS_LOOKED_AT);
  const chains = followLinks(catalog, question, readings, { maxHops, accepts }).map(
    ({ score, cards }) => weighed({ kind: 'words', score, coverage: score }, cards.slice(0, kept)),
  );
  return { pages, candidates: [...direct, ...chains].sort((a, b) => b.score - a.score) };
}
