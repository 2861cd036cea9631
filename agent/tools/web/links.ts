// Short link targets. A result says what address its targets are relative to, and the addresses that
// it abbreviates are journaled beside it. So a link can be followed after a crash or on another node.
import { createHash } from 'node:crypto';
import { someOf } from '../../text/clip.js';
import { ToolError, type ToolContext } from '../tool.js';

type History = Pick<ToolContext, 'earlierTexts'>;

export type LinkContext = Pick<ToolContext, 'earlierTexts' | 'keepAside'>;

export interface Shortened {
  text: string;
  /** What its short targets are relative to, if it has any. */
  base?: string;
  /** The address of each abbreviation. */
  abbreviated?: Map<string, string>;
}

interface Plan {
  base: string;
  /** The short form of each target. */
  forms: Map<string, string>;
  /** In characters. */
  saved: number;
}

const MAX_CHOICES_SHOWN = 8;
/** How many times as much it must save. A page's own address is what a reader expects. */
const WORTH_ANOTHER_BASE = 1.2;

/** An address says something of its page, so only long ones are abbreviated, where there are many. */
const LONG_TARGET_CHARS = 50;
const MANY_LONG_TARGETS = 20;
const HASH_DIGITS = 5;

const FILE_NAME = /\/[\w.-]{1,40}\.(?!html?$|php$|aspx?$)[a-z][a-z\d]{1,6}$/i;
const TARGET = String.raw`(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}`;
/** Code is matched first, so that what only looks like a link inside it is left alone. */
const ABSOLUTE_LINK = new RegExp(
  String.raw`^ *(\x60{3,})[^]*?(?:^ *\1|$(?![^]))|\x60[^\x60\n]{1,2000}\x60|\]\((https?://${TARGET})\)`,
  'gm',
);
const SHORT_LINK = new RegExp(String.raw`\]\(((?:\.?/|[#~])${TARGET})\)`, 'g');
const IS_SHORT = /^(\.{0,2}\/|[?#~])/;
const BARE = /^(\.?\/|#)$/;
const MENTION = /(?<![\w/.:])(?:\.?\/|[#~])[^\s<>"`]{1,2000}/g;
const ENCODED_LETTERS = /(?:%[89A-F][\dA-F])+/g;

const BASE_NOTE = /^\[Links are relative to (\S+) and tools take them as they are\.\]$/gm;
const MEANING_NOTE = /^\[(\S+) is the link (\S+)\]$/gm;

const ABBREVIATION_NOTE = '[A target that starts with ~ stands for a long address.]';

function meaningNote(target: string, address: string): string {
  return `[${target} is the link ${address}]`;
}

function baseNote(base: string): string {
  return `[Links are relative to ${base} and tools take them as they are.]`;
}

/**
 * A page's Markdown with short targets, and the address that they are relative to. That is the
 * page's own, unless it mostly links elsewhere, as a mirror or a list of another site's pages does.
 */
export function shortenLinks(
  markdown: string,
  page: string,
  { mayAbbreviate = true } = {},
): Shortened {
  const targets = [...markdown.matchAll(ABSOLUTE_LINK)].flatMap(([, , target]) =>
    target && URL.canParse(target) ? target : [],
  );
  const planFor = (base: string): Plan => {
    const forms = new Map([...new Set(targets)].map((one) => [one, shortest(one, new URL(base))]));
    const saved = targets.reduce(
      (sum, one) => sum + one.length - (forms.get(one) ?? one).length,
      0,
    );
    return { base, forms, saved };
  };
  const own = planFor(page);
  const other = planFor(mostLinked(targets) ?? page);
  const isOtherBetter = other.saved - baseNote(other.base).length > own.saved * WORTH_ANOTHER_BASE;
  const { base, forms, saved } = isOtherBetter ? other : own;
  const long = mayAbbreviate ? [...forms].filter(([, form]) => isLong(form)) : [];
  const abbreviated = new Map<string, string>();
  for (const [address] of long.length >= MANY_LONG_TARGETS ? long : []) {
    const abbreviation = abbreviationOf(address);
    if (abbreviated.has(abbreviation)) continue;
    abbreviated.set(abbreviation, address);
    forms.set(address, abbreviation);
  }
  if (saved <= baseNote(base).length && abbreviated.size === 0) return { text: markdown };

  const text = markdown.replace(ABSOLUTE_LINK, (whole, _fence, target: string = '') =>
    forms.has(target) ? `](${forms.get(target)})` : whole,
  );
  return { text, base, abbreviated };
}

/** A path on the same site stays, since a model may make others after its pattern. */
function isLong(form: string): boolean {
  return form.startsWith('http') && form.length > LONG_TARGET_CHARS;
}

/** It keeps what a reader chooses a link by: the site, and the name of a file. */
function abbreviationOf(address: string): string {
  const { hostname, pathname } = new URL(address);
  const hash = createHash('sha256').update(address).digest('hex').slice(0, HASH_DIGITS);
  return `~${hash}/${hostname.replace(/^www\./, '')}${FILE_NAME.exec(pathname)?.[0] ?? ''}`;
}

/** The folder with the most links, or a page in it whose parts are linked to. */
function mostLinked(targets: string[]): string | undefined {
  const folderOf = (target: string): string => new URL('.', target).href;
  const folder = commonest(targets.map(folderOf));
  const parts = targets.filter((target) => target.includes('#') && folderOf(target) === folder);
  return commonest(parts.map((target) => target.slice(0, target.indexOf('#')))) ?? folder;
}

function commonest(texts: string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts].sort(([, left], [, right]) => right - left)[0]?.[0];
}

function shortest(target: string, base: URL): string {
  const folder = new URL('.', base).href;
  const forms = [target];
  if (target.startsWith(`${base.origin}/`)) forms.push(target.slice(base.origin.length));
  if (target.startsWith(folder)) forms.push(`./${target.slice(folder.length)}`);
  if (target.startsWith(`${base.href}#`)) forms.push(target.slice(base.href.length));
  const leadsThere = (form: string): boolean =>
    !BARE.test(form) && URL.canParse(form, base.href) && resolve(form, base) === target;
  const byLength = [...forms, ...forms.map(withPlainLetters)].sort((a, b) => a.length - b.length);
  return byLength.find(leadsThere) ?? target;
}

/** Spaces and invisible characters stay encoded, since a model could not copy them. */
function withPlainLetters(target: string): string {
  return target.replace(ENCODED_LETTERS, (encoded) => {
    const text = Buffer.from(encoded.replaceAll('%', ''), 'hex').toString();
    return /^[\p{L}\p{M}\p{N}\p{Pd}]+$/u.test(text) ? text : encoded;
  });
}

/**
 * Makes a part of a shortened page ready to show. A target that already means something else to
 * this agent is written in full, so that two sites with one path are not confused.
 */
export function noteLinks(part: string, page: Shortened, context: LinkContext): string {
  const { base, abbreviated } = page;
  if (!base || part.search(SHORT_LINK) < 0) return part;
  const { meanings } = linksIn(context);
  const asides = new Set<string>();
  const shown = part.replace(SHORT_LINK, (whole, target: string) => {
    const address = isRelative(target, base) ? resolve(target, base) : abbreviated?.get(target);
    if (!address) return whole;
    const known = meanings.get(target) ?? [];
    if ([...known].some((other) => other !== address)) return `](${address})`;
    if (abbreviated?.has(target)) asides.add(meaningNote(target, address));
    return whole;
  });
  if (asides.size === 0) return `${shown}\n\n${baseNote(base)}`;
  context.keepAside?.([...asides].join('\n'));
  return `${shown}\n\n${baseNote(base)}\n${ABBREVIATION_NOTE}`;
}

/** The address of a short target that was shown. Undefined for any other text. */
export function shownLink(written: string, history: History): string | undefined {
  const target = written.trim();
  const choices = IS_SHORT.test(target) ? linksIn(history).meanings.get(target) : undefined;
  return choices && onlyOne(target, choices);
}

/** The address that a model means. It may have made up a short target after the pattern of others. */
export function followLink(written: string, history: History): string {
  const target = written.trim();
  if (!IS_SHORT.test(target)) return written;
  if (target.startsWith('//')) return shownLink(target, history) ?? `https:${target}`;
  const { meanings, bases } = linksIn(history);
  const guesses = [...bases].filter((base) => isRelative(target, base));
  const choices = meanings.get(target) ?? new Set(guesses.map((base) => resolve(target, base)));
  return onlyOne(target, choices);
}

/** Text for another agent, with the address of each short target that it mentions. */
export function explainLinks(text: string, history: History): string {
  const { meanings } = linksIn(history);
  const notes = new Set<string>();
  for (const [mention] of text.matchAll(MENTION)) {
    // A sentence's own punctuation may follow the target.
    const ends = [...mention.matchAll(/\p{P}|\||$/gu)].map(({ index }) => mention.slice(0, index));
    const target = ends.findLast((candidate) => meanings.has(candidate)) ?? '';
    for (const address of meanings.get(target) ?? []) {
      notes.add(meaningNote(target, address));
    }
  }
  return [text, ...notes].join('\n');
}

/** All of a result that following its links needs. Undefined if it has no short ones. */
export function linksOnly(text: string): string | undefined {
  const note = text.match(BASE_NOTE)?.at(-1);
  return (
    note &&
    [...(text.match(SHORT_LINK) ?? []), ...(text.match(MEANING_NOTE) ?? []), note].join('\n')
  );
}

function linksIn({ earlierTexts }: History): {
  meanings: Map<string, Set<string>>;
  bases: Set<string>;
} {
  const meanings = new Map<string, Set<string>>();
  const bases = new Set<string>();
  const add = (target: string, address: string): void =>
    void meanings.set(target, (meanings.get(target) ?? new Set<string>()).add(address));

  for (const text of earlierTexts?.() ?? []) {
    for (const [, target = '', address = ''] of text.matchAll(MEANING_NOTE)) add(target, address);
    const base = [...text.matchAll(BASE_NOTE)].at(-1)?.[1];
    if (!base) continue;
    bases.add(base);
    for (const [, target = ''] of text.matchAll(SHORT_LINK)) {
      if (isRelative(target, base)) add(target, resolve(target, base));
    }
  }
  return { meanings, bases };
}

function onlyOne(target: string, choices: Set<string>): string {
  const [first] = choices;
  if (first && choices.size === 1) return first;
  const problem = first
    ? `may mean ${someOf([...choices].reverse(), MAX_CHOICES_SHOWN)}`
    : 'is not a link of a page that you have read';
  throw new ToolError(`${target} ${problem}. Give the whole URL.`);
}

function isRelative(target: string, base: string): boolean {
  return !target.startsWith('~') && URL.canParse(target, base);
}

function resolve(target: string, base: string | URL): string {
  return new URL(target, base).href;
}
