import { statusOf, type Status } from '../../../actors/heuristics/rule.js';
import type { Rule } from '../../../protocol/heuristics.js';

const STATUS_ORDER: Status[] = ['active', 'candidate', 'retired'];

/** What `lilith heuristics report --json` prints. */
export interface HealthReport extends Record<Status, number> {
  total: number;
  rules: (Rule & { status: Status })[];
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
