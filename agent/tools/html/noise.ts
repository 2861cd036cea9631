import { readFileSync } from 'node:fs';

// Prose that merely mentions cookies or newsletters is longer than a button or a banner.
const MAX_NOISE_CHARS = 160;
const MAX_MARKDOWN_CHARS = 1_000;

const FENCE = /^\s*(`{3,}|~{3,})/;
const TABLE_OR_QUOTE = /^(\s*[|>]| {4})/;
const HEADING_OR_ITEM = /^\s*(#{1,6}|[-*+]|\d+\.)\s/;
const LINK = /!?\[([^[\]]*)\]\([^()]*\)/g;
const ORNAMENTS = /^[\s[(【–—-]+|[\s\])】.!:。！：…»›>→–—-]+$/g;
/** Parts the entries of a menu, and sentences. */
const SEPARATOR = /[|｜·•]|\s[-/]\s|(?<=[.!。！])\s|(?<=[。！])/;

interface Patterns {
  /** Never content, such as "skip to content". */
  phrases: string[];
  /** Content as a heading or a list item, such as "privacy policy". */
  labels: string[];
}

const patternsFile = new URL(import.meta.resolve('#assets/noise-patterns.json'));
const languages = JSON.parse(readFileSync(patternsFile, 'utf8')) as Record<string, Patterns>;
const PHRASE = anyOf(Object.values(languages).flatMap(({ phrases }) => phrases));
const LABEL = anyOf(Object.values(languages).flatMap(({ labels }) => labels));

/** Drops the lines of Markdown that hold nothing but noise. Code, tables and quotations stay. */
export function removeNoise(markdown: string): string {
  const kept: string[] = [];
  let openFence: string | undefined;

  for (const line of markdown.split('\n')) {
    const fence = FENCE.exec(line)?.[1];
    if (openFence) {
      if (fence?.startsWith(openFence)) openFence = undefined;
      kept.push(line);
    } else if (line.trim() === '') {
      if (kept.at(-1)) kept.push('');
    } else if (!isNoise(line)) {
      openFence = fence;
      kept.push(line);
    }
  }
  // A page of nothing but noise says more than an empty one.
  return kept.join('\n').trimEnd() || markdown;
}

function isNoise(line: string): boolean {
  if (line.length > MAX_MARKDOWN_CHARS || TABLE_OR_QUOTE.test(line)) return false;
  const text = line.replace(HEADING_OR_ITEM, '').replace(LINK, '$1').replace(/[*_]/g, '');
  if (text.length > MAX_NOISE_CHARS) return false;

  const parts = text.split(SEPARATOR).map(bare).filter(Boolean);
  const labelsCount = !HEADING_OR_ITEM.test(line);
  const matches = (part: string): boolean => PHRASE.test(part) || (labelsCount && LABEL.test(part));
  return parts.length > 0 && parts.every(matches);
}

/** Quotation marks stay, since quoted words are content. */
function bare(part: string): string {
  return part.replace(ORNAMENTS, '').replace(/\s+/g, ' ');
}

function anyOf(patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join('|')})$`, 'iu');
}
