// One reading of a scope serves both questions, so leases and tools cannot disagree about it.
import {
  ANY_DEPTH,
  patternsOf,
  type Pattern,
  type Segment,
} from '../../../protocol/scope-pattern.js';

/** Whether a scope names this path of the folder, or a folder above it. */
export function isInScope(path: string, scopes: readonly string[]): boolean {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return !names.includes('..') && allPatterns(scopes).some((pattern) => admits(pattern, names));
}

/** Two scopes that may admit one path, even on a disk that ignores letter case and accents. */
export function overlapOf(
  left: readonly string[],
  right: readonly string[],
): [string, string] | undefined {
  const others = allPatterns(right);
  for (const pattern of allPatterns(left)) {
    const other = others.find((candidate) => mayMeet(pattern, candidate));
    if (other) return [pattern.scope, other.scope];
  }
  return undefined;
}

/** The first of `scopes` that is not certain to lie within `bounds`. */
export function scopeOutside(
  scopes: readonly string[],
  bounds: readonly string[],
): string | undefined {
  const outer = allPatterns(bounds);
  const spellings = new Set(outer.map(({ text }) => text));
  const isInside = ({ text, folder }: Pattern): boolean =>
    spellings.has(text) || outer.some((bound) => admits(bound, folder));
  return allPatterns(scopes).find((pattern) => !isInside(pattern))?.scope;
}

/** Whether two lists differ only in order and spelling. */
export function areSameScopes(left: readonly string[], right: readonly string[]): boolean {
  const spell = (scopes: readonly string[]): string =>
    [...new Set(allPatterns(scopes).map(({ text }) => text))].sort().join('\n');
  return spell(left) === spell(right);
}

/** A scope that cannot be read admits nothing. */
function allPatterns(scopes: readonly string[]): Pattern[] {
  return scopes.flatMap((scope) => patternsOf(scope).patterns);
}

function admits({ segments }: Pattern, names: string[]): boolean {
  // How many names the segments so far may have used, least first.
  let used = [0];
  for (const segment of segments) {
    const [least] = used;
    if (least === undefined) return false;
    used =
      segment.text === ANY_DEPTH
        ? Array.from({ length: names.length - least + 1 }, (_, more) => least + more)
        : used.filter((at) => at < names.length && segment.matches(names[at] ?? '')).map(next);
  }
  return used.length > 0;
}

function next(count: number): number {
  return count + 1;
}

function mayMeet(left: Pattern, right: Pattern): boolean {
  if (left.isGlob && right.isGlob) {
    return left.prefix.startsWith(right.prefix) || right.prefix.startsWith(left.prefix);
  }
  const [path, other] = left.isGlob ? [right, left] : [left, right];
  for (const [index, segment] of other.segments.entries()) {
    const name = path.segments[index];
    if (!name || segment.text === ANY_DEPTH) return true;
    if (!mayMatch(segment, name.head)) return false;
  }
  return true;
}

function mayMatch({ isGlob, head, tail }: Segment, name: string): boolean {
  return isGlob ? name.startsWith(head) && name.endsWith(tail) : name === head;
}
