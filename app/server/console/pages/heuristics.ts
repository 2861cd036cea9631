import { html } from '../../../../agent/text/markup.js';
import { countOf, formatCount } from '../../../../benchmarks/report/format.js';
import { healthOf, readLibrary } from '../../../services/heuristics/library.js';
import type { Page, PageRequest } from '../frame.js';
import {
  badge,
  empty,
  heading,
  matcherOf,
  paged,
  searchField,
  table,
  withRemark,
} from '../parts.js';

const COLUMNS = ['Rule', 'Status', 'Confidence', 'Applied', 'Helped', 'Hurt'];
const STATUS_STYLES = { active: 'right', candidate: 'answered', retired: 'pending' };

export async function heuristicsPage({ sources, query }: PageRequest): Promise<Page> {
  const { rules, active, candidate, retired } = healthOf(await readLibrary(sources.runs.backend));
  const hasWords = matcherOf(query);
  const found = rules.filter(({ id, rule, keywords }) =>
    hasWords(() => [id, rule, ...keywords].join(' ')),
  );
  const { shown, links } = paged(found, query);
  const rows = shown.map((rule) => [
    withRemark(
      rule.rule,
      [rule.id, rule.origin, rule.keywords.join(', ')].filter(Boolean).join(' · '),
    ),
    badge(STATUS_STYLES[rule.status], rule.status),
    rule.confidence.toFixed(3),
    ...[rule.times_applied, rule.times_helped, rule.times_hurt].map(formatCount),
  ]);
  const remark =
    `${active} active, ${countOf(candidate, 'candidate')}, ${retired} retired. ` +
    'Helped and hurt count the right and the wrong answers with the rule in the prompt.';
  const advice = html`Add rules with <code>lilith heuristics import</code>, or learn them with
    <code>lilith gaia run --learn</code>.`;
  const body = html`${heading('Heuristics', remark)}
    <form class="controls" role="search">
      ${searchField(query, 'Rules, ids and keywords')} <button>Filter</button>
    </form>
    ${rows.length === 0 ? empty('No rules match', advice) : table(COLUMNS, rows)} ${links}`;
  return { title: 'Heuristics', section: 'heuristics', body };
}
