import { countOf, formatTokens } from '../format.js';
import { html, type Markup } from '../markup.js';
import type { TraceEvent } from '../schema.js';
import { sum } from '../statistics.js';
import { MAX_LINE_CHARS, clippedText, omission, shorten } from './clip.js';

const MAX_TEXT_CHARS = 8_000;
const MIN_TEXT_CHARS = 250;
/** About what a step takes with its texts at their shortest. */
const SHORTEST_STEP_CHARS = 500;
const MIN_STEPS = 6;

const REPLY_TITLES = { turn: 'Model', 'fail-safe': 'Fail-safe', 'clean-up': 'Answer clean-up' };
const OUTCOME_REMARKS = { ok: '', error: 'error', refused: 'refused', unknown: 'outcome unknown' };

function textsOf(event: TraceEvent): string[] {
  return event.kind === 'tool' ? [event.arguments, event.result] : [event.text];
}

/** An argument a line, so that code reads as code. Anything but a JSON object stays as it came. */
function readableArguments(json: string): string {
  try {
    const parsed: unknown = JSON.parse(json);
    if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return json;
    return Object.entries(parsed).map(formatArgument).join('\n');
  } catch {
    return json;
  }
}

function formatArgument([name, value]: [string, unknown]): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.includes('\n') ? `${name}:\n${text}` : `${name}: ${text}`;
}

/** Cuts the longest texts first, and only as far as the allowance demands. */
function textLimit(events: TraceEvent[], allowance: number): number {
  const lengths = events.flatMap(textsOf).map((text) => text.length);
  const sizeAt = (limit: number): number => sum(lengths.map((length) => Math.min(length, limit)));
  let limit = MAX_TEXT_CHARS;
  while (limit > MIN_TEXT_CHARS && sizeAt(limit) > allowance) limit /= 2;
  return limit;
}

function step(event: TraceEvent, show: (text: string) => Markup): Markup {
  switch (event.kind) {
    case 'note':
      return html`<li class="note">
        <h4>Lilith</h4>
        ${show(event.text)}
      </li>`;
    case 'reply':
      return html`<li class="reply">
        <h4>${REPLY_TITLES[event.purpose]} <small>${formatTokens(event.tokens)}</small></h4>
        ${show(event.text)}
      </li>`;
    case 'tool':
      return html`<li class="tool ${event.outcome}">
        <h4>
          ${shorten(event.name, MAX_LINE_CHARS)} <small>${OUTCOME_REMARKS[event.outcome]}</small>
        </h4>
        ${show(readableArguments(event.arguments))} ${show(event.result)}
      </li>`;
  }
}

/** A trace in about `allowance` characters. One that is far too long keeps its start and its end. */
export function traceView(events: TraceEvent[], allowance: number, taskId: string): Markup {
  if (events.length === 0) return html`<p class="muted">No steps were recorded.</p>`;

  const maxSteps = Math.max(MIN_STEPS, Math.floor(allowance / SHORTEST_STEP_CHARS));
  const skipped = Math.max(0, events.length - maxSteps);
  const start = events.slice(0, Math.floor(maxSteps / 2));
  const end = events.slice(start.length + skipped);

  const limit = textLimit([...start, ...end], allowance);
  const show = (text: string): Markup => clippedText(text, limit, taskId);
  return html`<ol class="trace">
    ${start.map((event) => step(event, show))}
    ${skipped > 0 && html`<li>${omission(countOf(skipped, 'step'), taskId)}</li>`}
    ${end.map((event) => step(event, show))}
  </ol>`;
}
