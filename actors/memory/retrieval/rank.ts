import { Best, byScore } from './best.js';
import { has, type Card } from './card.js';
import type { Catalog } from './catalog.js';
import { conversationScores, neighboursOf, worthInContext } from './context.js';
import { relatedClues } from './feedback.js';
import type { Period } from '../language/dates.js';
import { Matches } from './matches.js';
import type { Query } from './query.js';
import { dayKey } from './terms.js';
import type { Hit } from './types.js';
import type { Nearness } from './vectors.js';

/** Added to a record's words, of which the best record's are worth 1. */
const BONUS = {
  conversation: 0.3,
  relatedWords: 0.5,
  nearness: 2,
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
/** People tell of a thing on the day, or in the days after. */
const DAYS_TO_TELL = 7;
const DAYS_A_SEASON = 92;
/** Of the records chosen by their words, the best bring in the turns around them. */
const SHARE_WITH_NEIGHBOURS = 0.3;
const MAX_DATED_TURNS = 2_000;

interface RankOptions {
  /** How many records are chosen by their own words, and then scored in their context. */
  depth: number;
  nearness: Nearness | undefined;
  accepts?: (card: Card) => boolean;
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
      if (!catalog.cards[slot] || bonuses.has(slot)) continue;
      bonuses.set(slot, isYear ? BONUS.inYear : bonus);
    }
  }
  return bonuses;
}

function factorOf(card: Card, query: Query): number {
  const { subjects, speakers, asksForTime, asksForName } = query;
  if (!card.conversation) {
    const isSubject = card.subject && subjects.includes(card.subject);
    const isSpeaker = card.speaker && speakers.includes(card.speaker);
    return isSubject || isSpeaker ? query.namedFactor : 1;
  }
  let factor = 1;
  if (card.speaker && speakers.includes(card.speaker)) {
    factor *= card.speaker === speakers[0] ? FACTOR.firstSpeaker : FACTOR.otherSpeaker;
  }
  if (asksForTime && has(card, 'mentionsTime')) factor *= FACTOR.tellsTime;
  if (asksForName && has(card, 'mentionsName')) factor *= FACTOR.tellsName;
  if (card.position < OPENING_TURNS) factor *= FACTOR.opening;
  if (has(card, 'firstPerson')) factor *= FACTOR.firstPerson;
  if (has(card, 'aboutListener')) factor *= FACTOR.aboutListener;
  if (has(card, 'endsInQuestion')) factor *= FACTOR.question;
  return factor;
}

/** Every record that is worth a look, best first. */
export function rank(catalog: Catalog, query: Query, options: RankOptions): Hit[] {
  const { depth, nearness, accepts = () => true } = options;
  const matches = new Matches(catalog, query);
  const byWords = matches.best(depth, accepts);
  const top = byWords.reduce((most, { slot }) => Math.max(most, matches.total(slot)), 0) || 1;
  const dated = dateBonuses(catalog, query.period);
  const datedHits = new Best(depth);
  for (const [slot, bonus] of dated) {
    const factor = factorOf(catalog.cards[slot]!, query);
    datedHits.offer(slot, (matches.total(slot) / top + bonus) * factor);
  }
  const byDate = catalog.cardsAt(datedHits.sorted());
  const byMeaning = catalog.cardsAt(nearness?.nearest ?? []);

  const chosen = new Set([...byWords, ...byDate, ...byMeaning]);
  const conversations = conversationScores(matches, [...chosen]);
  for (const card of byWords.slice(0, depth * SHARE_WITH_NEIGHBOURS)) {
    for (const neighbour of neighboursOf(catalog, card)) chosen.add(neighbour);
  }

  const scoreOf = (card: Card): number =>
    worthInContext(catalog, matches, card) / top +
    BONUS.conversation * (conversations.get(card.conversation ?? card) ?? 0) +
    BONUS.nearness * (nearness?.of(card.slot) ?? 0) +
    (dated.get(card.slot) ?? 0);
  return [...chosen]
    .filter(accepts)
    .map((card) => ({ slot: card.slot, score: scoreOf(card) * factorOf(card, query) }))
    .sort(byScore);
}

/** Ranks again, with a bonus for turns that share rare words with the best of these hits. */
export function widen(catalog: Catalog, query: Query, hits: Hit[], depth: number): Hit[] {
  const matches = new Matches(catalog, { ...query, clues: relatedClues(catalog, query, hits) });
  const isTurn = (card: Card): boolean => card.conversation !== undefined;
  const scores = new Map(hits.map(({ slot, score }) => [slot, score]));
  const cards = new Set([...catalog.cardsAt(hits), ...matches.best(depth, isTurn)]);
  return [...cards]
    .map((card) => {
      const related = BONUS.relatedWords * Math.min(1, matches.total(card.slot));
      const score = (scores.get(card.slot) ?? 0) + related * factorOf(card, query);
      return { slot: card.slot, score };
    })
    .sort(byScore);
}
