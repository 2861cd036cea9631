import { html, type Markup } from '../../../../agent/text/markup.js';
import { linesOf } from '../../../../benchmarks/nm2/report/files.js';
import { summaryCards, taskView } from '../../../../benchmarks/nm2/report/page.js';
import { overview } from '../../../../benchmarks/report/views/overview.js';
import { labelBadge } from '../../../../benchmarks/report/views/scores.js';
import { filtersOf, taskLine } from '../../../../benchmarks/report/views/task.js';
import { HttpError } from '../../errors.js';
import type { Page, PageRequest } from '../frame.js';
import { choice, empty, heading, matcherOf, paged, queryOf, searchField } from '../parts.js';
import type { GaiaView, RunView, ScenarioView } from '../run-views.js';
import { describeRun, progressBar, statusBadge } from './runs.js';

const SCENARIOS_PER_PAGE = 30;

/** A view never changes, so its cards are drawn once. */
const drawn = new WeakMap<RunView, Markup>();

function cardsOf(view: RunView): Markup {
  const cards =
    drawn.get(view) ??
    (view.benchmark === 'gaia' ? overview(view.report) : summaryCards(view.report));
  drawn.set(view, cards);
  return cards;
}

function listOf(rows: Markup[], links: Markup | null): Markup {
  if (rows.length === 0) return empty('Nothing matches', 'Try fewer words, or another filter.');
  return html`<div id="list">${rows}</div>
    ${links}`;
}

function gaiaTasks({ run, report }: GaiaView, query: URLSearchParams): Markup {
  const [show, level] = [query.get('show') ?? 'all', query.get('level') ?? ''];
  // The comparison has the tasks that changed.
  const filters = filtersOf(report).filter(({ name }) => !name.startsWith('newly'));
  const filter = filters.find(({ name }) => name === show);
  const hasWords = matcherOf(query);
  const questionAt = (index: number): string => run.plan.tasks[index]?.question ?? '';
  const found = [...report.tasks.entries()].filter(
    ([index, task]) =>
      (filter?.matches(task) ?? true) &&
      (level === '' || String(task.level) === level) &&
      hasWords(() => [task.task_id, questionAt(index), task.answer, task.error].join('\n')),
  );
  const { shown, links } = paged(found, query);
  const rows = shown.map(
    ([index, task]) =>
      html`<div class="task">
        <a class="item" href="task${queryOf({ id: task.task_id })}"
          >${taskLine({ ...task, question: questionAt(index) })}</a
        >
      </div>`,
  );
  const levels = Object.keys(report.by_level).map((name) => [name]);
  return html`<form class="controls" role="search" action="#tasks">
      ${searchField(query, 'Ids, questions, answers and errors')}
      ${choice(
        'show',
        'Show',
        filters.map(({ name }) => [name]),
        show,
      )}
      ${choice('level', 'Level', [['', 'all'], ...levels], level)}
      <button>Filter</button>
    </form>
    ${listOf(rows, links)}`;
}

function scenarioTasks({ results }: ScenarioView, query: URLSearchParams): Markup {
  const hasWords = matcherOf(query);
  const found = results.filter(({ task }) => hasWords(() => `${task.id} ${task.description}`));
  const { shown, links } = paged(found, query, SCENARIOS_PER_PAGE);
  return html`<form class="controls" role="search" action="#tasks">
      ${searchField(query, 'Names and descriptions')} <button>Filter</button>
    </form>
    ${listOf(shown.map(taskView), links)}`;
}

export async function runPage(pageRequest: PageRequest): Promise<Page> {
  const { sources, base, path, query } = pageRequest;
  const view = await sources.views.named(path.run);
  const { listing } = view;
  const { runId, settings } = listing.header;
  const body = html`${heading(runId, describeRun(listing), html`<a href="${base}/runs">Runs</a>`)}
    <div class="strip">
      ${statusBadge(pageRequest, listing)} ${progressBar(listing)}
      ${settings.unconfined === true && html`<span class="label">Code ran with no sandbox</span>`}
      <a href="#tasks">Go to the tasks</a>
      <a href="${base}/compare${queryOf({ b: runId })}">Compare</a>
    </div>
    ${cardsOf(view)}
    <section id="tasks"><h2>Tasks ${labelBadge(view.report)}</h2></section>
    ${view.benchmark === 'gaia' ? gaiaTasks(view, query) : scenarioTasks(view, query)}`;
  return { title: runId, section: 'runs', body };
}

export async function scenarioLines({ sources, path }: PageRequest): Promise<string> {
  const view = await sources.views.named(path.run);
  if (view.benchmark === 'nm2') {
    const result = view.results.find(({ task }) => `${task.id}.jsonl` === path.file);
    if (result) return [...linesOf(result, view.report)].join('');
  }
  throw new HttpError(404, 'not_found', 'The run has no such scenario.');
}
