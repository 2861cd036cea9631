import { z } from 'zod';

export const Expectation = z.object({
  file: z.string(),
  url: z.url(),
  encoding: z.string().optional(),
  with: z.array(z.string()),
  without: z.array(z.string()),
  rows: z.array(z.array(z.string())).default([]),
  minTableRows: z.int().default(0),
  links: z.array(z.string()).default([]),
});
export type Expectation = z.infer<typeof Expectation>;

export interface Score {
  found: number;
  missed: string[];
  /** Boilerplate that the text holds. */
  leaked: string[];
  /** The expectations of tables and links that the text fails. */
  unmet: string[];
}

export function scorePage(markdown: string, expected: Expectation): Score {
  const text = plain(markdown);
  const holds = (snippet: string): boolean => text.includes(plain(snippet));
  const missed = expected.with.filter((snippet) => !holds(snippet));

  const lines = markdown.split('\n').map(plain);
  const tableRows = lines.filter((line) => line.startsWith('|')).length;
  const lostRows = expected.rows.filter((row) => !lines.some((line) => holdsInOrder(line, row)));
  const unmet = [
    ...(tableRows < expected.minTableRows ? [`${expected.minTableRows} table rows`] : []),
    ...lostRows.map((row) => row.join(' | ')),
    ...expected.links.filter((link) => !markdown.includes(link)),
  ];
  const found = expected.with.length - missed.length;
  return { found, missed, leaked: expected.without.filter(holds), unmet };
}

export function sum(scores: Score[]): Score {
  return {
    found: scores.reduce((total, { found }) => total + found, 0),
    missed: scores.flatMap(({ missed }) => missed),
    leaked: scores.flatMap(({ leaked }) => leaked),
    unmet: scores.flatMap(({ unmet }) => unmet),
  };
}

export function f1({ found, missed, leaked }: Score): number {
  return (2 * found) / (2 * found + missed.length + leaked.length);
}

function plain(markdown: string): string {
  return markdown
    .replace(/\]\((?:[^()\s]|\([^()\s]*\))*\)/g, '')
    .replace(/!\[|[[\]*_`]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

function holdsInOrder(line: string, cells: string[]): boolean {
  let position = 0;
  for (const cell of cells.map(plain)) {
    const start = line.indexOf(cell, position);
    if (start < 0) return false;
    position = start + cell.length;
  }
  return true;
}
