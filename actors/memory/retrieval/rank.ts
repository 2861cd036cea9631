import type { Period } from '../language/dates.js';
import { TopHits, byScore } from './top-hits.js';
import { has, type IndexedRecord } from './indexed-record.js';
import type { Catalog } from './catalog.js';
import { conversationScores, neighboursOf, relatedTerms, worthInContext } from './context.js';
import { Matches } from './matches.js';
import type { Query } from './query.js';
import { dayKey } from './terms.js';
import type { Hit } from './types.js';
import type { Similarity } from './vectors.js';

/** Added to the score of a record's words, which is 1 for the best record. */
const BONUS = {
  conversation: 0.3,
  relatedWords: 0.5,
  inPeriod: 1,
  soonAfter: 0.7,
  inYear: 0.3,
};
/**
 * Added for each standard deviation by which a record is nearer in meaning than the rest. A turn
 * leans on its words and on its neighbours, and a fact has only itself. A probe checks the words.
 */
const MEANING = { turn: 0.25, neighbour: 0.06, fact: 0.5, inProbe: 0.15 };
const NEAR_DISTANCES = [-2, -1, 1, 2];
/** Then the sum is multiplied by those of these that apply. */
const FACTOR = {
  firstSpeaker: 1.5,
  otherSpeaker: 1.25,
  tellsTime: 1.5,
  tellsName: 1.25,
  opening: 1.1,
  firstPerson: 1.1,
  aboutListener: 0.9,
  question: 0.9,
};
/** People tell their news first. */
const OPENING_TURNS = 2;
/** People mention an event on its day, or in the days after. */
const DAYS_TO_TELL = 7;
const DAYS_A_SEASON = 92;
/** Of the records chosen by their words, the best bring in the turns around them. */
const SHARE_WITH_NEIGHBOURS = 0.3;
const MAX_DATED_TURNS = 2_000;

interface RankOptions {
  /** How many records are chosen by their own words, and then scored in their context. */
  depth: number;
  similarity: Similarity | undefined;
  accepts?: (record: IndexedRecord) => boolean;
  trustsWords?: boolean;
}

/** The bonus of each turn that was said in or soon after the period. */
function dateBonuses(catalog: Catalog, period: Period | undefined): Map<number, number> {
  const bonuses = new Map<number, number>();
  if (!period) return bonuses;
  const isYear = period.last - period.first > DAYS_A_SEASON;
  for (let day = period.first; day <= period.last + DAYS_TO_TELL; day++) {
    const bonus = day <= period.last ? BONUS.inPeriod : BONUS.soonAfter;
    for (const slot of catalog.terms.find(dayKey(day))?.slots ?? []) {
      if (bonuses.size >= MAX_DATED_TURNS) return bonuses;
      if (!catalog.records[slot] || bonuses.has(slot)) continue;
      bonuses.set(slot, isYear ? BONUS.inYear : bonus);
    }
  }
  return bonuses;
}

function factorOf(record: IndexedRecord, query: Query): number {
  const { subjects, speakers, asksForTime, asksForName } = query;
  if (!record.conversation) {
    const isSubject = record.subject && subjects.includes(record.subject);
    const isSpeaker = record.speaker && speakers.includes(record.speaker);
    return isSubject || isSpeaker ? query.namedFactor : 1;
  }
  let factor = 1;
  if (record.speaker && speakers.includes(record.speaker)) {
    factor *= record.speaker === speakers[0] ? FACTOR.firstSpeaker : FACTOR.otherSpeaker;
  }
  if (asksForTime && has(record, 'mentionsTime')) factor *= FACTOR.tellsTime;
  if (asksForName && has(record, 'mentionsName')) factor *= FACTOR.tellsName;
  if (record.position < OPENING_TURNS) factor *= FACTOR.opening;
  if (has(record, 'firstPerson')) factor *= FACTOR.firstPerson;
  if (has(record, 'aboutListener')) factor *= FACTOR.aboutListener;
  if (has(record, 'endsInQuestion')) factor *= FACTOR.question;
  return factor;
}

function meaningBonuses(
  catalog: Catalog,
  { similarity, trustsWords }: RankOptions,
): (record: IndexedRecord) => number {
  if (!similarity?.spread) return () => 0;
  const nearest = new Map(similarity.nearest.map(({ slot, score }) => [slot, score]));
  return (record) => {
    const weight = trustsWords ? 'inProbe' : record.conversation ? 'turn' : 'fact';
    let sum = MEANING[weight] * similarity.of(record.slot);
    for (const distance of record.conversation ? NEAR_DISTANCES : []) {
      const neighbour = catalog.neighbour(record, distance);
      if (neighbour) sum += MEANING.neighbour * (nearest.get(neighbour.slot) ?? 0);
    }
    return sum / similarity.spread;
  };
}

/** Every record that is worth a look, best first. */
export function rank(catalog: Catalog, query: Query, options: RankOptions): Hit[] {
  const { depth, similarity, accepts = () => true } = options;
  const matches = new Matches(catalog, query);
  const byWords = matches.best(depth, accepts);
  const top = byWords.reduce((most, { slot }) => Math.max(most, matches.total(slot)), 0) || 1;
  const dated = dateBonuses(catalog, query.period);
  const datedHits = new TopHits(depth);
  for (const [slot, bonus] of dated) {
    const factor = factorOf(catalog.records[slot]!, query);
    datedHits.offer(slot, (matches.total(slot) / top + bonus) * factor);
  }
  const byDate = catalog.recordsAt(datedHits.sorted());
  const byMeaning = catalog.recordsAt(similarity?.nearest ?? []);

  const chosen = new Set([...byWords, ...byDate, ...byMeaning]);
  const conversations = conversationScores(matches, [...chosen]);
  for (const record of byWords.slice(0, depth * SHARE_WITH_NEIGHBOURS)) {
    for (const neighbour of neighboursOf(catalog, record)) chosen.add(neighbour);
  }

  const meaningOf = meaningBonuses(catalog, options);
  const scoreOf = (record: IndexedRecord): number =>
    worthInContext(catalog, matches, record) / top +
    BONUS.conversation * (conversations.get(record.conversation ?? record) ?? 0) +
    meaningOf(record) +
    (dated.get(record.slot) ?? 0);
  return [...chosen]
    .filter(accepts)
    .map((record) => ({ slot: record.slot, score: scoreOf(record) * factorOf(record, query) }))
    .sort(byScore);
}

/** Ranks again, with a bonus for accepted records that share rare words with the best of them. */
export function rankWithRelatedTerms(
  catalog: Catalog,
  query: Query,
  hits: Hit[],
  { depth, accepts }: Required<Pick<RankOptions, 'depth' | 'accepts'>>,
): Hit[] {
  const matches = new Matches(catalog, {
    ...query,
    queryTerms: relatedTerms(catalog, query, hits, accepts),
  });
  const scores = new Map(hits.map(({ slot, score }) => [slot, score]));
  const records = new Set([...catalog.recordsAt(hits), ...matches.best(depth, accepts)]);
  return [...records]
    .map((record) => {
      const related = BONUS.relatedWords * Math.min(1, matches.total(record.slot));
      const score = (scores.get(record.slot) ?? 0) + related * factorOf(record, query);
      return { slot: record.slot, score };
    })
    .sort(byScore);
}
