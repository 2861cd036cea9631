import {
  formatAccuracy,
  formatCost,
  formatCount,
  formatTime,
  formatTokens,
} from '../../report/format.js';
import { renderPage } from '../../report/html.js';
import { html, type Markup } from '../../../agent/text/markup.js';
import { figure, labelBadge } from '../../report/views/scores.js';
import type { TaskResults } from './results.js';
import type { Summary } from './summary.js';
import { caveatsOf, scoreTable } from './table.js';
import { taskView } from './transcript.js';

function heading({ run_id, settings, started_at }: Summary): Markup {
  const started = formatTime(started_at);
  const facts = [settings.models.agent, settings.target, `started ${started}`];
  return html`<header>
    <p class="brand">Lilith <span>memory report</span></p>
    <h1>${run_id}</h1>
    <p class="muted">${facts.filter(Boolean).join(' · ')}</p>
  </header>`;
}

function unfinished({ stopped_because }: Summary): Markup {
  return html`<section class="card banner">
    <h2>This run is unfinished</h2>
    <p>${stopped_because}</p>
  </section>`;
}

function armsCard(summary: Summary): Markup {
  const arms = Object.entries(summary.arms).map(
    ([arm, { reply_pass_rate, pass_rate }]) =>
      html`<div class="headline">
        <h3>Memory ${arm}</h3>
        <strong>${formatAccuracy(reply_pass_rate)}</strong>
        <small>of trials by their replies · ${formatAccuracy(pass_rate)} by all assertions</small>
      </div>`,
  );
  return html`<section class="card" id="arms">
    <h2>Pass rate ${labelBadge(summary)}</h2>
    <div class="halves">${arms}</div>
    ${caveatsOf(summary).map((caveat) => html`<p class="failed remark">${caveat}</p>`)}
    <p class="muted remark">${summary.note}</p>
  </section>`;
}

function scoresCard(summary: Summary): Markup {
  const { head, body, foot } = scoreTable(summary);
  const rows = (cells: string[][], cell: (text: string) => Markup): Markup[] =>
    cells.map(
      (row) =>
        html`<tr>
          ${row.map(cell)}
        </tr>`,
    );
  const data = (text: string): Markup => html`<td>${text}</td>`;
  return html`<section class="card" id="scores">
    <h2>Scenarios ${labelBadge(summary)}</h2>
    <div class="sheet">
      <table>
        <thead>
          ${rows(head, (text) => html`<th>${text}</th>`)}
        </thead>
        <tbody>
          ${rows(body, data)}
        </tbody>
        <tfoot>
          ${rows(foot, data)}
        </tfoot>
      </table>
    </div>
  </section>`;
}

function usageCard({ cost_usd, model_calls, unmetered_calls, tokens }: Summary): Markup {
  const caveat = unmetered_calls > 0 ? 'partly estimated' : null;
  return html`<section class="card">
    <h2>Cost</h2>
    <dl class="figures">
      ${figure('Cost', formatCost(cost_usd), cost_usd === null ? 'no prices are set' : caveat)}
      ${figure('Model calls', formatCount(model_calls), formatTokens(tokens))}
    </dl>
  </section>`;
}

/** Everything about a run but its heading and its conversations. */
export function summaryCards(summary: Summary): Markup {
  const cards = [armsCard, scoresCard, usageCard].map((card) => card(summary));
  return html`${!summary.finished && unfinished(summary)}${cards}`;
}

function* parts(summary: Summary, results: readonly TaskResults[]): Iterable<string> {
  yield heading(summary).source;
  yield summaryCards(summary).source;
  yield html`<section id="tasks"><h2>Conversations ${labelBadge(summary)}</h2></section>`.source;
  yield '<div id="list">';
  for (const result of results) yield taskView(result).source;
  yield '</div>';
}

export function renderSummaryPage(
  summary: Summary,
  results: readonly TaskResults[],
): Iterable<string> {
  const title = `${summary.run_id} · Lilith memory report`;
  return renderPage({ title, moreStyles: ['scenarios.css'] }, parts(summary, results));
}
