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
  similarity: 2,
  inPeriod: 1,
  soonAfter: 0.7,
  inYear: 0.3,
};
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
  /** For a probe, which leans on words. A search adds meaning afterwards. */
  similarity?: Similarity | undefined;
  accepts?: (record: IndexedRecord) => boolean;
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

export function factorOf(record: IndexedRecord, query: Query): number {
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

  const scoreOf = (record: IndexedRecord): number =>
    worthInContext(catalog, matches, record) / top +
    BONUS.conversation * (conversations.get(record.conversation ?? record) ?? 0) +
    BONUS.similarity * (similarity?.of(record.slot) ?? 0) +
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
