import { countOf } from '../format.js';
import { html, type Markup } from '../../../agent/text/markup.js';
import type { TraceEvent } from '../schema.js';
import { sum } from '../statistics.js';
import { MAX_LINE_CHARS, clippedText, omission, shorten } from './clip.js';
import { cardOf, type Card } from './trace-card.js';

const MAX_TEXT_CHARS = 8_000;
const MIN_TEXT_CHARS = 250;
/** About what a step takes with its texts at their shortest. */
const SHORTEST_STEP_CHARS = 500;
const MIN_STEPS = 6;

/** Cuts the longest texts first, and only as far as the allowance demands. */
function textLimit(cards: Card[], allowance: number): number {
  const lengths = cards.flatMap(({ texts }) => texts).map((text) => text.length);
  const sizeAt = (limit: number): number => sum(lengths.map((length) => Math.min(length, limit)));
  let limit = MAX_TEXT_CHARS;
  while (limit > MIN_TEXT_CHARS && sizeAt(limit) > allowance) limit /= 2;
  return limit;
}

type Step = Card & { link: Markup | null };

function step({ style, title, remark, texts, link }: Step, show: (text: string) => Markup): Markup {
  return html`<li class="${style}">
    <h4>${shorten(title, MAX_LINE_CHARS)} <small>${remark}</small>${link}</h4>
    ${texts.map(show)}
  </li>`;
}

/** A trace in about `allowance` characters. One that is far too long keeps its start and its end. */
export function traceView(
  events: TraceEvent[],
  allowance: number,
  taskId: string,
  links?: Map<TraceEvent, Markup>,
): Markup {
  if (events.length === 0) return html`<p class="muted">No steps were recorded.</p>`;

  const stepOf = (event: TraceEvent): Step => ({
    ...cardOf(event),
    link: links?.get(event) ?? null,
  });
  const maxSteps = Math.max(MIN_STEPS, Math.floor(allowance / SHORTEST_STEP_CHARS));
  const skipped = Math.max(0, events.length - maxSteps);
  const start = events.slice(0, Math.floor(maxSteps / 2)).map(stepOf);
  const end = events.slice(start.length + skipped).map(stepOf);

  const limit = textLimit([...start, ...end], allowance);
  const show = (text: string): Markup => clippedText(text, limit, taskId);
  return html`<ol class="trace">
    ${start.map((card) => step(card, show))}
    ${skipped > 0 && html`<li>${omission(countOf(skipped, 'step'), taskId)}</li>`}
    ${end.map((card) => step(card, show))}
  </ol>`;
}
