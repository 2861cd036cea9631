import { html, type Markup } from '../../../../agent/text/markup.js';
import {
  cpuMsPerStep,
  cpuMsPerTask,
  figureOf,
  memoryKbPerTask,
  ranked,
  storeKbPerStep,
  type Figure,
} from '../figures.js';
import { CONTENDERS, type Measurement, type Results } from '../results.js';
import { formatNumber } from './markdown.js';

const WIDTH = 720;
const MARGIN = 16;
const ROW_HEIGHT = 24;
const BAR = { left: 190, longest: 460, height: 16, gap: 8 };
const COLOURS = { lilith: '#6d28d9', peer: '#9ca3af', text: '#1f2937', paper: '#ffffff' };

type Row = (y: number) => Markup;

function panel(title: string, figure: Figure, runs: Measurement[] = []): Row[] {
  if (runs.length === 0) return [];
  const bars = ranked(figure, runs).map((name) => ({ name, value: figureOf(figure, name, runs) }));
  const largest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ name, value }): Row => {
    const width = Math.max(1, Math.round((BAR.longest * value) / largest));
    const fill = name.startsWith('lilith') ? COLOURS.lilith : COLOURS.peer;
    return (y) =>
      html`<text x="${BAR.left - BAR.gap}" y="${y}" text-anchor="end">${CONTENDERS[name]}</text>
        <path d="M${BAR.left} ${y}h${width}" stroke="${fill}" stroke-width="${BAR.height}" />
        <text x="${BAR.left + width + BAR.gap}" y="${y}">${formatNumber(value)}</text>`;
  });
  const heading: Row = (y) => html`<text x="${MARGIN}" y="${y}" font-weight="bold">${title}</text>`;
  return [heading, ...rows, () => html``];
}

/** An SVG file of bars that start at nought. */
export function chartOf({ scenarios }: Results): string {
  const rows = [
    ...panel('CPU a step, in ms', cpuMsPerStep, scenarios.cpu),
    ...panel('CPU of a research task, in ms', cpuMsPerTask, scenarios.research),
    ...panel('Store a step in long tasks, in KB', storeKbPerStep, scenarios.store),
    ...panel('Memory a task in flight, in KB', memoryKbPerTask, scenarios.memory),
  ];
  const height = rows.length * ROW_HEIGHT;
  return html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" role="img">
    <title>Lilith and its peers on a scripted model. Shorter bars are better.</title>
    <rect width="100%" height="100%" fill="${COLOURS.paper}" />
    <style>
      text {
        font-family: sans-serif;
        font-size: 13px;
        dominant-baseline: central;
      }
    </style>
    <g fill="${COLOURS.text}">${rows.map((row, index) => row((index + 1) * ROW_HEIGHT))}</g>
  </svg> `.source;
}
