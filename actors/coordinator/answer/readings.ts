import type { Asked } from './asked.js';
import { isNumber, rescale } from './numerals.js';
import { tidy } from './tidy.js';

const MAX_NAME_WORDS = 6;
const MAX_NUMBER_CHARS = 30;
/** A particle shows that the words are one surname already: van der Berg, De Niro. */
const PARTICLE = /^(?:\p{Ll}|(?:Van|Von|De|Del|Di|Da|Du|La|Le|St\.?) )/u;
const ENDS_IN_NAME = /\p{Lu}\p{Ll}+ $/u;
const STARTS_WITH_NAME = /^ \p{Lu}\p{Ll}/u;
const MAX_WORD_CHARS = 30;

/**
 * What else a short answer may have meant, where only judgement can tell: 286000 may already be
 * in thousands, and Mary Anne may be one first name. The model may choose among these alone.
 */
export function otherReadings(answer: string, reply: string, asked: Asked): string[] {
  if (isNumber(answer)) return inAskedScale(answer, asked);
  const bold = tidy(answer, { ...asked, isBold: true });
  return [...(bold === tidy(answer, asked) ? [] : [bold]), ...partsOfName(answer, reply, asked)];
}

function inAskedScale(number: string, asked: Asked): string[] {
  if (asked.power === 0 || number.length > MAX_NUMBER_CHARS) return [];
  const scaled = rescale(number, -asked.power, asked.decimals);
  return Math.abs(Number(scaled)) >= 1 ? [scaled] : [];
}

function partsOfName(name: string, reply: string, { namePart }: Asked): string[] {
  const words = name.split(' ');
  if (!namePart || words.length < 2 || words.length > MAX_NAME_WORDS) return [];
  if (/[,;]/.test(name) || PARTICLE.test(name) || isCutAlready(name, reply, namePart)) return [];

  const cuts = words.map((_, index) => index).slice(1);
  const partAt = (cut: number): string[] =>
    namePart === 'first' ? words.slice(0, cut) : words.slice(cut);
  return cuts.map((cut) => partAt(cut).join(' '));
}

/** An agent that wrote "Gabriel García Márquez" and answered "García Márquez" has chosen. */
function isCutAlready(name: string, reply: string, part: Asked['namePart']): boolean {
  const around = reply.split(name);
  return part === 'first'
    ? around.slice(1).some((after) => STARTS_WITH_NAME.test(after))
    : around.slice(0, -1).some((before) => ENDS_IN_NAME.test(before.slice(-MAX_WORD_CHARS)));
}
