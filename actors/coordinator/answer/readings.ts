import type { Asked } from './asked.js';
import { isNumber, rescale } from './numerals.js';

const MAX_NAME_WORDS = 6;
const MAX_NUMBER_CHARS = 30;

/**
 * What else a short answer may have meant, where only judgement can tell: 286000 may already be
 * in thousands, and Mary Anne may be one first name. The model may choose among these alone.
 */
export function otherReadings(answer: string, asked: Asked): string[] {
  if (isNumber(answer)) {
    if (asked.power === 0 || answer.length > MAX_NUMBER_CHARS) return [];
    const scaled = rescale(answer, -asked.power, asked.decimals);
    return Math.abs(Number(scaled)) >= 1 ? [scaled] : [];
  }

  const words = answer.split(' ');
  if (!asked.namePart || words.length > MAX_NAME_WORDS || /[,;]/.test(answer)) return [];
  // A particle shows that the words are one surname already: van der Berg, De Niro.
  if (/^(?:\p{Ll}|(?:Van|Von|De|Del|Di|Da|Du|La|Le|St\.?) )/u.test(answer)) return [];
  const cuts = words.map((_, index) => index).slice(1);
  const partAt = (cut: number): string[] =>
    asked.namePart === 'first' ? words.slice(0, cut) : words.slice(cut);
  return cuts.map((cut) => partAt(cut).join(' '));
}
