import { has, type IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import type { Matches } from './matches.js';
import type { QueryTerm, Query } from './query.js';
import { isWord, type Term } from './terms.js';
import type { Hit } from './types.js';

const SOURCE_TURNS = 10;
const RELATED_WORDS = 20;
/** A turn needs about this many of the best related words to count in full. */
const WORDS_FOR_FULL_MATCH = 3;
/** A word that more of the records than this have says nothing of a topic. */
const MAX_SHARE_OF_RECORDS = 0.05;
const DISTANCES = [-4, -3, -2, -1, 1, 2, 3, 4];
/** How much of a neighbour's words count for a turn. */
const SHARE = { questionAnswered: 1, ownLastTurn: 0.5, other: 0.3 };
/** A word counts once, at its best. Each repeat nearby adds this much of its share. */
const REPEAT_SHARE = 0.25;
/** The turn that brings a topic up says more about it than those that follow. */
const FIRST_MENTION_SHARE = 0.2;

function shareOf(neighbour: IndexedRecord, distance: number): number {
  if (distance === -1 && has(neighbour, 'asksSomething')) return SHARE.questionAnswered;
  return distance === -2 ? SHARE.ownLastTurn : SHARE.other;
}

export function neighboursOf(catalog: Catalog, record: IndexedRecord): IndexedRecord[] {
  return DISTANCES.map((distance) => catalog.neighbour(record, distance)).filter((one) => !!one);
}

/** The worth of a record's words, with those of the turns around it. */
export function worthInContext(catalog: Catalog, matches: Matches, record: IndexedRecord): number {
  const around: { slot: number; share: number; isEarlier: boolean }[] = [];
  for (const distance of record.conversation ? DISTANCES : []) {
    const neighbour = catalog.neighbour(record, distance);
    if (!neighbour || matches.total(neighbour.slot) === 0) continue;
    around.push({
      slot: neighbour.slot,
      share: shareOf(neighbour, distance),
      isEarlier: distance < 0,
    });
  }

  let total = 0;
  for (let queryTerm = 0; queryTerm < matches.queryTerms.length; queryTerm++) {
    const own = matches.worth(record.slot, queryTerm);
    let best = own;
    let isFirstMention = true;
    for (const { slot, share, isEarlier } of around) {
      const worth = share * matches.worth(slot, queryTerm);
      best = Math.max(best, worth);
      total += REPEAT_SHARE * worth;
      if (worth > 0 && isEarlier) isFirstMention = false;
    }
    total += best + (isFirstMention ? FIRST_MENTION_SHARE * own : 0);
  }
  return total;
}

/**
 * How much each conversation dwells on the query, from 0 to 1, judged by these turns. A record
 * outside any conversation stands for itself.
 */
export function conversationScores(
  matches: Matches,
  records: IndexedRecord[],
): Map<Term | IndexedRecord, number> {
  const groups = new Map<Term | IndexedRecord, IndexedRecord[]>();
  for (const record of records) {
    const key = record.conversation ?? record;
    if (groups.has(key)) groups.get(key)?.push(record);
    else groups.set(key, [record]);
  }

  const worthIn = (turns: IndexedRecord[], queryTerm: number): number => {
    let best = 0;
    let count = 0;
    for (const { slot } of turns) {
      const worth = matches.worth(slot, queryTerm);
      best = Math.max(best, worth);
      if (worth > 0) count++;
    }
    // Each further turn with the word adds less.
    return (best * count) / (count + 1);
  };
  const scores = [...groups].map(([key, turns]) => {
    const score = matches.queryTerms.reduce((sum, _, index) => sum + worthIn(turns, index), 0);
    return [key, score] as const;
  });
  const top = scores.reduce((best, [, score]) => Math.max(best, score), 0) || 1;
  return new Map(scores.map(([key, score]) => [key, score / top]));
}

/**
 * The rare words that the best hits use besides the query's own. They lead to records that are on
 * the same topic in other words. The weights of the best few add up to 1.
 */
export function relatedTerms(
  catalog: Catalog,
  query: Query,
  hits: Hit[],
  accepts: (record: IndexedRecord) => boolean,
): QueryTerm[] {
  const asked = new Set(query.queryTerms.map((queryTerm) => queryTerm.exact));
  const isInformative = (term: Term): boolean =>
    isWord(term) && term.count > 1 && term.count < MAX_SHARE_OF_RECORDS * catalog.size;

  const weights = new Map<Term, number>();
  for (const { slot, score } of hits.slice(0, SOURCE_TURNS)) {
    const record = catalog.records[slot];
    if (!record || !accepts(record) || score === 0) continue;
    for (const term of record.terms.filter((one) => isInformative(one) && !asked.has(one))) {
      weights.set(term, (weights.get(term) ?? 0) + score * Math.log(catalog.size / term.count));
    }
  }
  const best = [...weights].sort(([, a], [, b]) => b - a).slice(0, RELATED_WORDS);
  const full = best.slice(0, WORDS_FOR_FULL_MATCH).reduce((sum, [, weight]) => sum + weight, 0);
  return best.map(([exact, weight]) => ({
    exact,
    loose: [],
    weight: weight / full,
    looseWeight: 0,
  }));
}
