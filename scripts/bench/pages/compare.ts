import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readability } from '@mozilla/readability';
import { decodeBuffer } from 'encoding-sniffer';
import { parseHTML } from 'linkedom';
import { pageToMarkdown } from '../../../agent/tools/html/page.js';
import { Expectation, scorePage, type Score } from './score.js';

interface Comparison {
  file: string;
  lilith: Score;
  readability: Score;
}

export interface SavedPage {
  expected: Expectation;
  bytes: Buffer;
  html: string;
}

export async function loadPages(folder: string): Promise<SavedPage[]> {
  const json = await readFile(join(folder, 'expectations.json'), 'utf8');
  const pages: SavedPage[] = [];
  for (const expected of Expectation.array().parse(JSON.parse(json))) {
    const bytes = await readFile(join(folder, expected.file));
    const html = decodeBuffer(bytes, { userEncoding: expected.encoding, defaultEncoding: 'utf-8' });
    pages.push({ expected, bytes, html });
  }
  return pages;
}

/** Both extractors get the same correctly decoded HTML, so only extraction is compared. */
export async function comparePages(folder: string): Promise<Comparison[]> {
  return (await loadPages(folder)).map(({ expected, html }) => {
    const lilith = orNothing(() => pageToMarkdown(html, expected.url, false));
    const readability = orNothing(() => plainReadability(html));
    return {
      file: expected.file,
      lilith: scorePage(lilith, expected),
      readability: scorePage(readability, expected),
    };
  });
}

export function plainReadability(html: string): string {
  const { document } = parseHTML(html) as unknown as { document: unknown };
  return new Readability(document).parse()?.textContent ?? '';
}

/** An extractor that fails on a page misses all of its snippets. */
function orNothing(extract: () => string): string {
  try {
    return extract();
  } catch {
    return '';
  }
}
