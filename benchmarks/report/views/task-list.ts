// The parts of the task list that assets/report/tasks.js brings to life.
import { formatCount } from '../format.js';
import { html, type Markup } from '../../../agent/text/markup.js';
import type { Report, TaskDetail, TaskReport } from '../schema.js';
import { OUTCOMES, outcomeOf, trialsOf } from '../trials.js';
import { labelBadge } from './scores.js';
import { taskAnchor, taskView } from './task.js';

/** The tasks share this, so that a run of any size gives a page that a browser can open. */
const PAGE_TRACE_CHARS = 30_000_000;

interface Filter {
  name: string;
  matches: (task: TaskReport) => boolean;
}

export function filtersOf({ since_last_run: changes }: Report): Filter[] {
  const newlyRight = new Set(changes?.newly_right);
  const newlyWrong = new Set(changes?.newly_wrong);
  const isMixed = (task: TaskReport): boolean => {
    const outcomes = trialsOf(task).map(outcomeOf);
    return (
      outcomes.includes('right') && (outcomes.includes('wrong') || outcomes.includes('failed'))
    );
  };
  return [
    { name: 'all', matches: () => true },
    ...OUTCOMES.map((name): Filter => ({ name, matches: (task) => outcomeOf(task) === name })),
    { name: 'fail-safe', matches: (task) => task.fail_safe },
    { name: 'mixed trials', matches: isMixed },
    { name: 'newly right', matches: (task) => newlyRight.has(task.task_id) },
    { name: 'newly wrong', matches: (task) => newlyWrong.has(task.task_id) },
  ];
}

function filterButton({ name, matches }: Filter, tasks: TaskReport[]): Markup | null {
  const count = tasks.filter(matches).length;
  if (count === 0 && name !== 'all') return null;
  return html`<label>
    <input type="radio" name="show" value="${name}" ${name === 'all' && 'checked'} />
    ${name} <small>${formatCount(count)}</small>
  </label>`;
}

export function taskListFrame(report: Report): Markup {
  const buttons = filtersOf(report).map((filter) => filterButton(filter, report.tasks));
  const levels = Object.keys(report.by_level).map(
    (level) => html`<option value="${level}">Level ${level}</option>`,
  );
  return html`<section id="tasks">
    <h2>Tasks ${labelBadge(report)}</h2>
    <form id="filters" role="search" autocomplete="off" hidden>
      <input
        type="search"
        name="words"
        aria-label="Search tasks"
        aria-keyshortcuts="/"
        placeholder="Search ids, questions, answers and traces"
      />
      <select name="level" aria-label="Level">
        <option value="">All levels</option>
        ${levels}
      </select>
      <fieldset aria-label="Show">${buttons}</fieldset>
    </form>
    <p id="count" class="muted" role="status"></p>
    <div id="list"></div>
    <button id="more" type="button" hidden>Show more</button>
  </section>`;
}

/**
 * A browser that runs scripts keeps the inside of <noscript> as one string, so it builds only the
 * tasks that the script asks for. One that runs none shows them all.
 */
export function* taskListEntries(report: Report, tasks: Iterable<TaskDetail>): Iterable<Markup> {
  const filters = filtersOf(report);
  const traceChars = PAGE_TRACE_CHARS / report.total;
  for (const task of tasks) {
    const tags = filters.filter(({ matches }) => matches(task)).map(({ name }) => name);
    yield html`<noscript
      data-anchor="${taskAnchor(task.task_id)}"
      data-level="${task.level}"
      data-tags="${tags.join()}"
    >
      ${taskView(task, traceChars)}
    </noscript>`;
  }
}
