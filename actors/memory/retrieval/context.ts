import { has, type Card } from './card.js';
import type { Catalog } from './catalog.js';
import type { Matches } from './matches.js';
import type { Term } from './terms.js';

const DISTANCES = [-4, -3, -2, -1, 1, 2, 3, 4];
/** How much of a neighbour's words count for a turn. */
const SHARE = { questionAnswered: 1, ownLastTurn: 0.5, other: 0.3 };
/** A word counts once, at its best. Each repeat nearby adds this much of its share. */
const REPEAT_SHARE = 0.25;
/** The turn that brings a topic up says more about it than those that follow. */
const FIRST_MENTION_SHARE = 0.2;

function shareOf(neighbour: Card, distance: number): number {
  if (distance === -1 && has(neighbour, 'asksSomething')) return SHARE.questionAnswered;
  return distance === -2 ? SHARE.ownLastTurn : SHARE.other;
}

export function neighboursOf(catalog: Catalog, card: Card): Card[] {
  return DISTANCES.map((distance) => catalog.neighbour(card, distance)).filter((one) => !!one);
}

/** The worth of a record's words, with those of the turns around it. */
export function worthInContext(catalog: Catalog, matches: Matches, card: Card): number {
  const around: { slot: number; share: number; isEarlier: boolean }[] = [];
  for (const distance of card.conversation ? DISTANCES : []) {
    const neighbour = catalog.neighbour(card, distance);
    if (!neighbour || matches.total(neighbour.slot) === 0) continue;
    around.push({
      slot: neighbour.slot,
      share: shareOf(neighbour, distance),
      isEarlier: distance < 0,
    });
  }

  let total = 0;
  for (let clue = 0; clue < matches.clues.length; clue++) {
    const own = matches.worth(card.slot, clue);
    let best = own;
    let isFirstMention = true;
    for (const { slot, share, isEarlier } of around) {
      const worth = share * matches.worth(slot, clue);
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
export function conversationScores(matches: Matches, cards: Card[]): Map<Term | Card, number> {
  const groups = new Map<Term | Card, Card[]>();
  for (const card of cards) {
    const key = card.conversation ?? card;
    if (groups.has(key)) groups.get(key)?.push(card);
    else groups.set(key, [card]);
  }

  const worthIn = (turns: Card[], clue: number): number => {
    let best = 0;
    let count = 0;
    for (const { slot } of turns) {
      const worth = matches.worth(slot, clue);
      best = Math.max(best, worth);
      if (worth > 0) count++;
    }
    // Each further turn with the word adds less.
    return (best * count) / (count + 1);
  };
  const scores = [...groups].map(([key, turns]) => {
    const score = matches.clues.reduce((sum, _, index) => sum + worthIn(turns, index), 0);
    return [key, score] as const;
  });
  const top = scores.reduce((best, [, score]) => Math.max(best, score), 0) || 1;
  return new Map(scores.map(([key, score]) => [key, score / top]));
}
