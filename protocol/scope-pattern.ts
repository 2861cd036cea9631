import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';

export const ANY_DEPTH = '**';

const MAX_KEPT_READINGS = 10_000;
const MAX_ALTERNATIVES = 64;
/** Each star multiplies the time that a failing match takes. */
const MAX_STARS_IN_A_NAME = 4;
const WILDCARD = /[*?[\]]/;
const INNERMOST_BRACES = /\{([^{}]*)\}/;
const ONLY_WILDCARDS = { dot: true, noextglob: true, nobrace: true, nonegate: true, posix: true };

/** What stands between two slashes. */
export interface Segment {
  text: string;
  isGlob: boolean;
  /** The folded text before the first wildcard, and after the last. */
  head: string;
  tail: string;
  matches(name: string): boolean;
}

/** One alternative of a scope, with no braces, `.` or `..`. It admits all that lies beneath it. */
export interface Pattern {
  scope: string;
  text: string;
  segments: Segment[];
  isGlob: boolean;
  /** The names before the first that has a wildcard. */
  folder: string[];
  /** The folded text before the first wildcard. */
  prefix: string;
}

class BadScope extends Error {}

/** A scope with a `problem` has no patterns. */
interface Reading {
  patterns: Pattern[];
  problem?: string;
}

/** A decision compares every todo with every lease. */
const readings = new LRUCache<string, Reading>({ max: MAX_KEPT_READINGS, memoMethod: read });

export function patternsOf(scope: string): Reading {
  return readings.memo(scope);
}

function read(scope: string): Reading {
  try {
    return { patterns: expandBraces(scope).map((text) => patternOf(scope, namesIn(text))) };
  } catch (error) {
    if (error instanceof BadScope) return { patterns: [], problem: error.message };
    throw error;
  }
}

function expandBraces(scope: string): string[] {
  const expanded = new Set([scope]);
  // A set's iterator also visits what is added meanwhile.
  for (const text of expanded) {
    const group = INNERMOST_BRACES.exec(text);
    if (!group) continue;
    const [whole, choices = ''] = group;
    if (/^\w+\.\.\w+$/.test(choices)) throw new BadScope('has a range. List its members');
    expanded.delete(text);
    for (const choice of choices.split(',')) expanded.add(text.replace(whole, () => choice));
    if (expanded.size > MAX_ALTERNATIVES) {
      throw new BadScope(`has more than ${MAX_ALTERNATIVES} alternatives`);
    }
  }
  return [...expanded];
}

function namesIn(text: string): string[] {
  if (text === '') throw new BadScope('is empty. The whole folder is "."');
  if (/^(\/|~(\/|$))/.test(text)) throw new BadScope('must be relative to the folder');
  if (/^!|[!@+]\(/.test(text)) throw new BadScope('may use only *, **, ?, [abc] and {a,b}');
  if (/[{}]/.test(text)) throw new BadScope('has a brace with no partner');
  if (/[\\\p{Cc}]/u.test(text)) throw new BadScope('has a backslash or a control character');

  const names: string[] = [];
  for (const name of text.split('/')) {
    if (name === '..') {
      const parent = names.pop();
      if (parent === undefined || parent === ANY_DEPTH) throw new BadScope('leaves the folder');
    } else if (name !== '' && name !== '.') {
      names.push(name);
    }
  }
  while (names.at(-1) === ANY_DEPTH) names.pop();
  return names.length === 1 && names[0] === '*' ? [] : names;
}

function patternOf(scope: string, names: string[]): Pattern {
  const text = names.join('/');
  const segments = names.map(segmentOf);
  const firstGlob = segments.findIndex(({ isGlob }) => isGlob);
  const isGlob = firstGlob >= 0;
  const folder = isGlob ? names.slice(0, firstGlob) : names;
  return { scope, text, segments, isGlob, folder, prefix: fold(text.split(WILDCARD)[0] ?? '') };
}

function segmentOf(text: string): Segment {
  const literals = text.split(WILDCARD);
  const [head = '', tail = ''] = [literals[0], literals.at(-1)];
  const isGlob = literals.length > 1;
  if (text.split('*').length - 1 > MAX_STARS_IN_A_NAME) {
    throw new BadScope(`has more than ${MAX_STARS_IN_A_NAME} stars in one name`);
  }
  // The ends are checked here, so that overlap may rely on them whatever the library makes of them.
  const fitsGlob = (name: string): boolean =>
    name.startsWith(head) &&
    name.endsWith(tail) &&
    picomatch.isMatch(name, text.replace(/[()|"]/g, '\\$&'), ONLY_WILDCARDS);
  const matches = (name: string): boolean => name === text || (isGlob && fitsGlob(name));
  return { text, isGlob, head: fold(head), tail: fold(tail), matches };
}

/** Makes equal the names that some disks take for one. */
function fold(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase().toUpperCase();
}
