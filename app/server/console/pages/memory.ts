import { formatCount, formatTime } from '../../../../benchmarks/report/format.js';
import { html, type Markup } from '../../../../agent/text/markup.js';
import { MAX_LINE_CHARS, shorten } from '../../../../benchmarks/report/views/clip.js';
import { figure } from '../../../../benchmarks/report/views/scores.js';
import {
  MEMORY_LIMITS,
  RecordsRequest,
  Status,
  type MemoryRecord,
  type TraceEntry,
} from '../../../../protocol/memory/index.js';
import { check } from '../../body.js';
import { DEFAULT_USER } from '../../routes/user.js';
import type { Page, Visit } from '../frame.js';
import {
  badge,
  choice,
  empty,
  heading,
  numberIn,
  PAGE_SIZE,
  paged,
  pager,
  pairs,
  queryOf,
  searchField,
} from '../parts.js';

const STATUS_STYLES = {
  active: 'right',
  superseded: 'pending',
  retracted: 'wrong',
  quarantined: 'failed',
};
const TABS = { memory: 'Records', routing: 'Routing traces' };
const NAME_ADVICE =
  'Memory is stored under a hash of the name, so users cannot be listed. Check its spelling and case.';

function userOf({ query }: Visit): string {
  return query.get('user') || DEFAULT_USER;
}

function timeOf(seconds: number): string {
  // A client may give a record any number as its time.
  const iso = new Date(seconds * 1000).toJSON() as string | null;
  return iso === null ? String(seconds) : formatTime(iso);
}

async function pageOf(
  visit: Visit,
  tab: keyof typeof TABS,
  controls: Markup | null,
  list: Markup,
): Promise<Page> {
  const user = userOf(visit);
  const stats = await visit.sources.memories.memoryOf(user).stats();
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

function recordView(record: MemoryRecord): Markup {
  const fact = [record.entity, record.attribute].filter(Boolean).join(', ');
  return html`<details class="task" id="record-${record.record_id}">
    <summary class="item">
      ${badge(STATUS_STYLES[record.status], record.status)}
      <span class="question">${shorten(record.text, MAX_LINE_CHARS)}</span>
      <span class="answer">${shorten(record.value, MAX_LINE_CHARS)}</span>
      <small
        >${[record.record_id, fact, timeOf(record.timestamp)].filter(Boolean).join(' · ')}</small
      >
    </summary>
    <div class="body">
      ${pairs({
        Text: html`<div class="text">${record.text}</div>`,
        Value: record.value,
        Type: record.memory_type,
        Speaker: record.speaker,
        Source: record.source,
        Origin: record.origin,
        Evidence: record.evidence.join(', '),
        Version: record.version,
        Supersedes: record.supersedes,
        Confidence: record.confidence,
        Importance: record.importance,
        Recalls: record.access_count,
      })}
    </div>
  </details>`;
}

export async function memoryPage(visit: Visit): Promise<Page> {
  const { sources, query } = visit;
  const page = numberIn(query, 'page');
  const request = check(RecordsRequest, {
    status: query.get('status') ?? 'all',
    query: query.get('words') || undefined,
    // One more tells whether there is a next page.
    limit: PAGE_SIZE + 1,
    offset: (page - 1) * PAGE_SIZE,
  });
  const { records } = await sources.memories.memoryOf(userOf(visit)).records(request);
  const hasMore = records.length > PAGE_SIZE;
  const statuses = ['all', ...Status.options].map((status) => [status]);
  const controls = html`${searchField(query, 'Text, entity, attribute or value')}
  ${choice('status', 'Status', statuses, request.status)}`;
  const list =
    records.length === 0
      ? empty('No records match', NAME_ADVICE)
      : html`<div id="list">${records.slice(0, PAGE_SIZE).map(recordView)}</div>`;
  const links = (hasMore || page > 1) && pager(query, page, hasMore, `Page ${page}, oldest first`);
  return pageOf(visit, 'memory', controls, html`${list} ${links}`);
}

function decisionView({ sequence, timestamp, query, decision, ...times }: TraceEntry): Markup {
  const { record_ids: ids, record_scores: scores } = decision;
  const ms = (seconds: number): string => `${(seconds * 1000).toFixed(1)} ms`;
  return html`<details class="task" id="decision-${sequence}">
    <summary class="item">
      ${decision.need_memory ? badge('right', 'recalled') : badge('pending', 'abstained')}
      <span class="question">${shorten(query, MAX_LINE_CHARS)}</span>
      <span class="answer">${decision.stop_reason}</span>
      <small>decision ${sequence} · ${timeOf(timestamp)}</small>
    </summary>
    <div class="body">
      ${pairs({
        Query: html`<div class="text">${query}</div>`,
        Records: ids.map((id, index) => `${id} (${scores[index]?.toFixed(3)})`).join(', '),
        Hops: decision.hop_trace.map((hop) => hop.join(', ')).join(' → '),
        Pages: decision.page_ids.join(', '),
        Confidence: decision.confidence.toFixed(3),
        'Top score': decision.top_score.toFixed(3),
        Margin: decision.score_margin.toFixed(3),
        Evidence: decision.evidence_score.toFixed(3),
        Time: `${ms(times.encode_seconds)} to encode, ${ms(times.route_seconds)} to route`,
      })}
    </div>
  </details>`;
}

export async function routingPage(visit: Visit): Promise<Page> {
  const memory = visit.sources.memories.memoryOf(userOf(visit));
  const { trace } = await memory.trace({ limit: MEMORY_LIMITS.trace });
  const { shown, links } = paged(trace.toReversed(), visit.query);
  const list =
    shown.length === 0
      ? empty('No decisions yet', `Each chat turn or probe leaves one here. ${NAME_ADVICE}`)
      : html`<div id="list">${shown.map(decisionView)}</div>
          ${links}`;
  return pageOf(visit, 'routing', null, list);
}
