import { describeDifferences } from '../../../benchmarks/report/differences.js';
import { formatCount } from '../../../benchmarks/report/format.js';
import type { Difference } from '../../../benchmarks/report/schema.js';
import { indent, oneLine, table } from '../../../agent/text/terminal.js';

const MAX_LISTED = 10;
const SETTING_COLUMNS = 100;

/** The first few items, indented, and how many more there are. */
export function shortList<Item>(items: Item[], format: (first: Item[]) => string[]): string[] {
  const lines = format(items.slice(0, MAX_LISTED));
  const more = items.length - MAX_LISTED;
  return indent(more > 0 ? [...lines, `and ${formatCount(more)} more`] : lines);
}

/** Ids are never cut, so that they can be pasted into `--task-id`. */
export function taskList(title: string, ids: string[]): string[] {
  const list = shortList(ids, (first) => first.map((id) => oneLine(id)));
  return [`${title}: ${formatCount(ids.length)}`, ...list];
}

/** `runs` are the words for the two runs. */
export function differenceRows(differences: Difference[], runs: [string, string]): string[] {
  const cut = (text: string): string => oneLine(text, SETTING_COLUMNS);
  const rows = describeDifferences(differences, runs, cut).map(([name, text]) => [
    oneLine(name),
    text,
  ]);
  return indent(table(rows));
}
