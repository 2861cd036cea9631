// The heuristics library as users manage it: importing rules, and choosing those that a run
// applies.
import { RULE_PREFIX, rulesIn } from '../../../actors/heuristics/rule-store.js';
import { byId, statusOf, type Status } from '../../../actors/heuristics/rule.js';
import { decode } from '../../../protocol/codec.js';
import { LIBRARY_SCOPE_NAME, libraryOf, Rule } from '../../../protocol/heuristics.js';
import type { Backend } from '../../../runtime/backend.js';

const STATUS_ORDER: Status[] = ['active', 'candidate', 'retired'];

/** What `lilith heuristics report --json` prints. */
export interface HealthReport extends Record<Status, number> {
  total: number;
  rules: (Rule & { status: Status })[];
}

/** Read from the library's journal, so no process has to be serving it. */
export async function readLibrary({ scopes, journal }: Backend): Promise<Rule[]> {
  const scope = await scopes.current(LIBRARY_SCOPE_NAME);
  let entries: [string, Uint8Array][] = [];
  if (scope !== undefined) {
    const { address } = libraryOf(scope);
    await journal.catchUp(address);
    entries = journal.local.entries(address, RULE_PREFIX);
  }
  const rules = rulesIn(entries.map(([key, bytes]) => [key, Rule.parse(decode(bytes))]));
  return [...rules.values()].sort(byId);
}

export function healthOf(library: Rule[]): HealthReport {
  const rules = library
    .map((rule) => ({ ...rule, status: statusOf(rule) }))
    .sort(
      (left, right) =>
        STATUS_ORDER.indexOf(left.status) - STATUS_ORDER.indexOf(right.status) ||
        right.confidence - left.confidence,
    );
  const count = (wanted: Status): number => rules.filter(({ status }) => status === wanted).length;
  return {
    total: rules.length,
    active: count('active'),
    candidate: count('candidate'),
    retired: count('retired'),
    rules,
  };
}
