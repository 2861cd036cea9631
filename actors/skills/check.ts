import type { Changes, Check, Comparison } from '../../protocol/skill-controls.js';

const CHANGES: Record<Changes[number], (text: string) => string> = {
  strip: (text) => text.trim(),
  lower: (text) => text.toLowerCase(),
  upper: (text) => text.toUpperCase(),
};

const COMPARISONS: Record<Comparison, (left: number, right: number) => boolean> = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '==': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '>=': (left, right) => left >= right,
  '>': (left, right) => left > right,
};

const SIZES = {
  characters: (text: string) => [...text].length,
  words: (text: string) => text.match(/\S+/g)?.length ?? 0,
  lines: (text: string) => text.match(/.*(\r\n?|\n)|.+/g)?.length ?? 0,
};

export function passes(reply: string, check: Check): boolean {
  if ('checks' in check) {
    const isMet = (inner: Check): boolean => passes(reply, inner);
    if (check.kind === 'all') return check.checks.every(isMet);
    return check.checks.some(isMet) === (check.kind === 'any');
  }
  const text = check.changes.reduce((sofar, change) => CHANGES[change](sofar), reply);
  if ('size' in check) return COMPARISONS[check.comparison](SIZES[check.kind](text), check.size);
  if (check.kind === 'starts') return text.startsWith(check.text);
  if (check.kind === 'ends') return text.endsWith(check.text);
  return check.kind === 'equals' ? text === check.text : text.includes(check.text);
}
