import { RETIREMENT } from '../../../actors/heuristics/confidence.js';
import { statusOf, type Status } from '../../../actors/heuristics/rule.js';
import { countOf } from '../../../benchmarks/report/format.js';
import type { Rule } from '../../../protocol/heuristics.js';
import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';

const COLUMNS = { id: 24, rule: 50 };
const STATUS_ORDER: Status[] = ['active', 'candidate', 'retired'];

/** What `lilith heuristics report --json` prints. */
interface HealthReport extends Record<Status, number> {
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

export function formatHealth({ total, active, candidate, retired, rules }: HealthReport): string {
  const heading = ['Id', 'Status', 'Origin', 'Confidence', 'Applied', 'Helped', 'Hurt', 'Rule'];
  const rows = rules.map((rule) => [
    oneLine(rule.id, COLUMNS.id),
    rule.status,
    rule.origin,
    rule.confidence.toFixed(3),
    ...[rule.times_applied, rule.times_helped, rule.times_hurt].map(String),
    oneLine(rule.rule, COLUMNS.rule),
  ]);
  return paragraphs([
    table([heading, ...rows]),
    [
      `${countOf(total, 'rule')}: ${active} active, ${countOf(candidate, 'candidate')}, ${retired} retired.`,
      'Helped and hurt count the right and the wrong answers with the rule in the prompt.',
      `A rule retires at a confidence below ${RETIREMENT.belowConfidence}, after ${RETIREMENT.afterUses} uses.`,
    ],
  ]);
}
