import { html, type Markup } from '../../../../../agent/text/markup.js';
import { MAX_LINE_CHARS, shorten } from '../../../../../benchmarks/report/views/clip.js';
import { MEMORY_LIMITS, type TraceEntry } from '../../../../../protocol/memory/index.js';
import type { Page, Visit } from '../../frame.js';
import { badge, empty, paged, pairs } from '../../parts.js';
import { NAME_ADVICE, recordLink, tabOf, timeOf, userOf } from './parts.js';
import { fateOf, STOP_REASONS } from './reasons.js';

/** With an `id`, it says what became of that one record. */
function traceView(entry: TraceEntry, user: string, id: string | null): Markup {
  const { sequence, timestamp, query, decision } = entry;
  const { record_ids: ids, record_scores: scores } = decision;
  const { isRecalled, why } = fateOf(entry, id);
  const ms = (seconds: number): string => `${(seconds * 1000).toFixed(1)} ms`;
  const lines = (parts: Markup[]): Markup | null =>
    parts.length === 0 ? null : html`${parts.map((part) => html`<div>${part}</div>`)}`;
  const links = (hop: string[]): Markup[] => hop.map((one) => html`${recordLink(user, one)} `);
  const hops = decision.hop_trace.map((hop, index) => html`${index + 1}: ${links(hop)}`);
  return html`<details class="task" id="decision-${sequence}">
    <summary class="item">
      ${isRecalled ? badge('right', 'recalled') : badge('pending', 'not recalled')}
      <span class="question">${shorten(query, MAX_LINE_CHARS)}</span>
      <span class="answer">${decision.stop_reason}</span>
      <small>${why} · decision ${sequence} · ${timeOf(timestamp)}</small>
    </summary>
    <div class="body">
      ${pairs({
        Query: html`<div class="text">${query}</div>`,
        Probe: STOP_REASONS[decision.stop_reason],
        Records: lines(
          ids.map(
            (one, index) => html`${recordLink(user, one)} ${scores[index]?.toFixed(3) ?? ''}`,
          ),
        ),
        Hops: hops.length > 1 ? lines(hops) : null,
        Pages: decision.page_ids.join(', '),
        Confidence: decision.confidence.toFixed(3),
        'Top score': decision.top_score.toFixed(3),
        Margin: decision.score_margin.toFixed(3),
        Evidence: decision.evidence_score.toFixed(3),
        Time: `${ms(entry.encode_seconds)} to encode, ${ms(entry.route_seconds)} to route`,
      })}
    </div>
  </details>`;
}

export async function routingPage(visit: Visit): Promise<Page> {
  const user = userOf(visit);
  const id = visit.query.get('id') || null;
  const memory = visit.sources.memories.memoryOf(user);
  const record = id === null ? undefined : await memory.record({ record_id: id });
  const { trace } = await memory.trace({ limit: MEMORY_LIMITS.trace });
  const since = trace.filter(({ timestamp }) => !record || timestamp >= record.timestamp);
  const { shown, links } = paged(since.toReversed(), visit.query);
  const subject =
    record !== undefined &&
    html`<p class="card">
      What became of ${recordLink(user, record.record_id)}
      <q>${shorten(record.text, MAX_LINE_CHARS)}</q> since it was stored. It is ${record.status}
      now.
    </p>`;
  const list =
    shown.length === 0
      ? empty('No decisions yet', `Each chat turn or probe leaves one here. ${NAME_ADVICE}`)
      : html`<div id="list">${shown.map((entry) => traceView(entry, user, id))}</div>
          ${links}`;
  return tabOf(visit, 'routing', null, html`${subject} ${list}`);
}
