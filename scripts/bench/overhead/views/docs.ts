import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toJson } from '../../../../benchmarks/report/files.js';
import { CHECKOUT } from '../launch.js';
import type { Results } from '../results.js';
import { chartOf } from './chart.js';
import { sectionsOf } from './sections.js';

const PAGE = join(CHECKOUT, 'docs/performance');
const MARKED_PART = /(<!-- bench:([\w-]+) -->)[^]*?(<!-- end -->)/g;

/** Replaces what stands between each `<!-- bench:NAME -->` and the next `<!-- end -->`. */
export function fillPage(page: string, results: Results): string {
  const sections = sectionsOf(results);
  return page.replace(MARKED_PART, (_, start: string, name: string, end: string) =>
    [start, sections[name] ?? 'Not measured.', end].join('\n\n'),
  );
}

export async function updateDocs(results: Results): Promise<void> {
  await writeFile(`${PAGE}.json`, toJson(results));
  await writeFile(`${PAGE}.svg`, chartOf(results));
  await writeFile(`${PAGE}.md`, fillPage(await readFile(`${PAGE}.md`, 'utf8'), results));
}
