// The pages on one user's memory: its records, one record with its forms, and its traces.
import { html, type Markup } from '../../../../../agent/text/markup.js';
import { formatCount, formatTime } from '../../../../../benchmarks/report/format.js';
import { figure } from '../../../../../benchmarks/report/views/scores.js';
import { Status } from '../../../../../protocol/memory/index.js';
import { DEFAULT_USER } from '../../../routes/user.js';
import type { Page, PageRequest } from '../../frame.js';
import { badge, heading, queryOf } from '../../parts.js';

const STATUS_STYLES = {
  active: 'right',
  superseded: 'pending',
  retracted: 'wrong',
  quarantined: 'failed',
};
const TABS = { memory: 'Records', routing: 'Routing traces' };

export const NAME_ADVICE =
  'Memory is stored under a hash of the name, so users cannot be listed. Check its spelling and case.';

export function userOf({ query }: Pick<PageRequest, 'query'>): string {
  return query.get('user') || DEFAULT_USER;
}

export function timeOf(seconds: number): string {
  // A client may give a record any number as its time.
  const iso = new Date(seconds * 1000).toJSON() as string | null;
  return iso === null ? String(seconds) : formatTime(iso);
}

export function statusBadge(status: Status): Markup {
  return badge(STATUS_STYLES[status], status);
}

export function recordLink(user: string, id: string): Markup {
  return html`<a class="code" href="record${queryOf({ user, id })}">${id}</a>`;
}

export async function tabOf(
  pageRequest: PageRequest,
  tab: keyof typeof TABS,
  controls: Markup | null,
  list: Markup,
): Promise<Page> {
  const user = userOf(pageRequest);
  const stats = await pageRequest.sources.memories.memoryOf(user).stats();
  const counts = [...Status.options, 'decisions' as const].map((name) =>
    figure(name, formatCount(stats[name]), null),
  );
  const tabs = Object.entries(TABS).map(
    ([path, name]) =>
      html`<a href="${path}${queryOf({ user })}" aria-current="${String(path === tab)}"
        >${name}</a
      >`,
  );
  const body = html`${heading('Memory', `What is remembered of ${user}, and how it was recalled.`)}
    <form class="controls" role="search">
      <label>User <input name="user" value="${user}" autocapitalize="off" /></label>
      ${controls} <button>Show</button>
    </form>
    <dl class="card figures counts">${counts}</dl>
    <nav class="tabs" aria-label="Views of the memory">${tabs}</nav>
    ${list}`;
  return { title: TABS[tab], section: 'memory', body };
}
