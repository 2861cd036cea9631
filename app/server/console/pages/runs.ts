// The console's pages, each a function from a request to HTML. It opens on this one, the runs.
import { benchmarkOf } from '../../../../benchmarks/driver/benchmarks.js';
import { jobsDone, type RunListing } from '../../../../benchmarks/driver/listing.js';
import { formatCost, formatCount, formatTime } from '../../../../benchmarks/report/format.js';
import { html, type Markup } from '../../../../agent/text/markup.js';
import { labelBadge } from '../../../../benchmarks/report/views/scores.js';
import type { Page, PageRequest } from '../frame.js';
import { badge, empty, heading, paged, table, withRemark } from '../parts.js';

const RUNS_PER_PAGE = 20;
const STATUS_STYLES = {
  running: 'answered',
  finished: 'right',
  cancelled: 'pending',
  stopped: 'failed',
};

export function runLink({ base }: PageRequest, runId: string): Markup {
  return html`<a class="item" href="${base}/runs/${runId}/tasks">${runId}</a>`;
}

export function statusBadge({ sources }: PageRequest, listing: RunListing): Markup {
  const status = sources.runs.statusOf(listing);
  return badge(STATUS_STYLES[status], status);
}

export function progressBar(listing: RunListing): Markup {
  const [done, all] = [jobsDone(listing), listing.header.jobs];
  const bar = html`<progress value="${done}" max="${all}" aria-label="Trials done"></progress>`;
  return withRemark(bar, `${formatCount(done)} of ${formatCount(all)} done`);
}

export function describeRun({ scope, header }: RunListing): string {
  const facts = [benchmarkOf(scope).toUpperCase(), header.settings.models.agent];
  return [...facts, formatTime(header.startedAt)].filter(Boolean).join(' · ');
}

async function rowOf(pageRequest: PageRequest, listing: RunListing): Promise<(Markup | string)[]> {
  const { score, remark, cost } = await pageRequest.sources.views.figuresOf(listing);
  return [
    withRemark(runLink(pageRequest, listing.header.runId), describeRun(listing)),
    statusBadge(pageRequest, listing),
    progressBar(listing),
    html`${withRemark(html`<b>${score}</b>`, remark)} ${labelBadge(listing.header)}`,
    formatCost(cost),
  ];
}

export async function runsPage(pageRequest: PageRequest): Promise<Page> {
  const listings = await pageRequest.sources.runs.newestFirst();
  const { shown, links } = paged(listings, pageRequest.query, RUNS_PER_PAGE);
  const rows = [];
  // In turn, so that no more large runs are in memory than are kept.
  for (const listing of shown) rows.push(await rowOf(pageRequest, listing));
  const advice = html`Start one with <code>lilith gaia run</code> or <code>lilith nm2 run</code>,
    and it appears here.`;
  const list =
    rows.length === 0
      ? empty('No runs yet', advice)
      : table(['Run', 'Status', 'Progress', 'Score', 'Cost'], rows);
  const body = html`${heading('Runs', 'Newest first, whichever process works on them.')} ${list}
  ${links}`;
  return { title: 'Runs', section: 'runs', body };
}
