import { oneLine } from '../../../text/one-line.js';
import type { Filters } from './filters.js';
import type { Hit, Provider } from './provider.js';

const MAX_DATE_CHARS = 40;
const WRITTEN_DAY = /^(\w{3}, )?(\d\d? \w{3,9}|\w{3,9} \d\d?,) \d{4}/;

interface Selection {
  /** With their places in the whole list, from 1. */
  shown: (Hit & { rank: number })[];
  /** What the service could not do of all that was asked. */
  notes: string[];
}

/** The hits to show. What the service cannot do is done here if it can be, and is said. */
export function select(
  all: Hit[],
  provider: Provider,
  { filters, count, page }: { filters: Filters; count: number; page: number },
): Selection {
  const { name, lastPage } = provider;
  const notes: string[] = [];
  const lacking = provider.lacks?.(filters) ?? [];
  let hits = all.map((hit) => ({ ...hit, date: dayOrWords(hit.date) }));

  if (lacking.includes('dates')) {
    const { from = '0000', to = '9999' } = filters;
    hits = hits.filter(({ date }) => !/^\d{4}-/.test(date) || (date >= from && date <= to));
    notes.push(
      `${name} cannot search by date. Results of other dates were left out, but those with no date may be from any time.`,
    );
  }
  if (lacking.includes('country')) notes.push(`${name} takes a country only with a language.`);

  const before = (page - 1) * count;
  const skipped = lastPage === 1 ? before : 0;
  if (skipped > 0 && hits.length < skipped + count) {
    notes.push(`${name} gives no more than these first ${hits.length} results.`);
  } else if (page > 1 && lastPage > 1 && hits.length > count) {
    notes.push(`This page of ${name} has ${hits.length} results. Raise max_results for the rest.`);
  }
  const shown = hits.slice(skipped, skipped + count);
  return { shown: shown.map((hit, index) => ({ ...hit, rank: before + index + 1 })), notes };
}

/** Words such as "3 days ago" are kept as they are. */
function dayOrWords(date: string): string {
  const written = WRITTEN_DAY.exec(date)?.[0];
  const time = written ? Date.parse(`${written} UTC`) : NaN;
  const text = Number.isNaN(time) ? date : new Date(time).toISOString();
  return /^\d{4}-\d\d-\d\d/.exec(text)?.[0] ?? oneLine(text, MAX_DATE_CHARS);
}

export function formatHit({ rank, title, url, date, snippet }: Selection['shown'][number]): string {
  const heading = `${rank}. ${oneLine(title)}${date && ` (${date})`}`;
  return [heading, oneLine(url, Infinity), oneLine(snippet)].filter(Boolean).join('\n');
}
