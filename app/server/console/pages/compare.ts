import { html, type Markup } from '../../../../agent/text/markup.js';
import { benchmarkOf } from '../../../../benchmarks/driver/benchmarks.js';
import { summaryCards } from '../../../../benchmarks/nm2/report/page.js';
import {
  describeSignificance,
  diffRuns,
  type RunDiff,
} from '../../../../benchmarks/report/diff.js';
import { describeDifferences } from '../../../../benchmarks/report/differences.js';
import type { TaskReport } from '../../../../benchmarks/report/schema.js';
import { MAX_LINE_CHARS, shorten } from '../../../../benchmarks/report/views/clip.js';
import { usageCard } from '../../../../benchmarks/report/views/overview.js';
import { accuracyCard, labelBadge } from '../../../../benchmarks/report/views/scores.js';
import { outcomeBadge } from '../../../../benchmarks/report/views/task.js';
import type { Page, PageRequest } from '../frame.js';
import { badge, choice, empty, heading, paged, queryOf, table } from '../parts.js';
import type { GaiaView, RunView } from '../run-views.js';
import { describeRun, runLink, statusBadge } from './runs.js';

function side(pageRequest: PageRequest, letter: string, view: RunView): Markup {
  const cards =
    view.benchmark === 'gaia'
      ? [accuracyCard(view.report), usageCard(view.report)]
      : summaryCards(view.report);
  return html`<div class="side">
    <h2>
      ${letter} ${runLink(pageRequest, view.report.run_id)}
      ${statusBadge(pageRequest, view.listing)}
    </h2>
    <small>${describeRun(view.listing)}</small>
    ${cards}
  </div>`;
}

function answerIn({ base }: PageRequest, { report }: GaiaView, id: string): Markup {
  const task = report.tasks.find(({ task_id }) => task_id === id) as TaskReport;
  const text = shorten(task.answer ?? task.error ?? '', MAX_LINE_CHARS) || 'no answer';
  const href = `${base}/runs/${report.run_id}/task${queryOf({ id })}`;
  return html`${outcomeBadge(task)} <a class="item" href="${href}">${text}</a>`;
}

function changedTasks(pageRequest: PageRequest, diff: RunDiff, sides: GaiaView[]): Markup {
  const [lost, gained] = [new Set(diff.newly_wrong), new Set(diff.newly_right)];
  const ids = new Set([...lost, ...gained, ...diff.changed_answers.map(({ task_id }) => task_id)]);
  if (ids.size === 0) {
    return empty('No task changed', 'No task that both finished has another answer.');
  }
  const changeOf = (id: string): Markup => {
    if (lost.has(id)) return badge('wrong', 'worse');
    return gained.has(id) ? badge('right', 'better') : badge('pending', 'other answer');
  };
  const { shown, links } = paged([...ids], pageRequest.query);
  const rows = shown.map((id) => [
    id,
    changeOf(id),
    ...sides.map((view) => answerIn(pageRequest, view, id)),
  ]);
  return html`${table(['Task', 'In B', 'A', 'B'], rows)} ${links}`;
}

function differences(pageRequest: PageRequest, a: GaiaView, b: GaiaView): Markup {
  const diff = diffRuns(a.report, b.report);
  const label = labelBadge({ label: a.report.label ?? b.report.label });
  const settings = describeDifferences(diff.settings, ['A', 'B'], (text) => text);
  return html`<section class="card" id="verdict">
      <h2>${describeSignificance(diff)} ${label}</h2>
      ${diff.warnings.map((warning) => html`<p class="muted">${warning}</p>`)}
    </section>
    ${
      settings.length > 0 &&
      html`<h2>Settings that differ</h2>
        ${table(['Setting', 'A → B'], settings)}`
    }
    <h2>Tasks that changed ${label}</h2>
    ${changedTasks(pageRequest, diff, [a, b])}`;
}

async function comparison(pageRequest: PageRequest): Promise<Markup> {
  const { sources, query } = pageRequest;
  const listings = await sources.runs.newestFirst();
  const ids = listings.map(({ header }) => header.runId);
  if (ids.length < 2) return empty('Two runs are needed', 'Make another run, then come back.');

  const b = await sources.views.named(query.get('b') ?? ids[0]);
  const others = listings.filter(({ scope }) => scope !== b.listing.scope);
  const alike = others.filter(({ scope }) => benchmarkOf(scope) === b.benchmark);
  const earlier = alike.find(({ header }) => header.startedAt < b.report.started_at);
  const a = await sources.views.named(
    query.get('a') ?? (earlier ?? alike[0] ?? others[0])?.header.runId,
  );
  const options = ids.map((id) => [id]);
  return html`<form class="controls">
      ${choice('a', 'A, the baseline', options, a.report.run_id)}
      ${choice('b', 'B', options, b.report.run_id)}
      <button>Compare</button>
    </form>
    <div class="sides">${side(pageRequest, 'A', a)} ${side(pageRequest, 'B', b)}</div>
    ${a.benchmark === 'gaia' && b.benchmark === 'gaia' && differences(pageRequest, a, b)}`;
}

export async function comparePage(pageRequest: PageRequest): Promise<Page> {
  const body = html`${heading('Compare', 'Two runs, side by side.')}
  ${await comparison(pageRequest)}`;
  return { title: 'Compare', section: 'compare', body };
}
