import type { Summary } from '../../../benchmarks/nm2/report/summary.js';
import { caveatsOf, scoreTable } from '../../../benchmarks/nm2/report/table.js';
import { countOf, formatCost, formatTokens } from '../../../benchmarks/report/format.js';
import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';

export function formatScenarios(summary: Summary): string {
  const { run_id, label, stopped_because, model_calls, tokens, cost_usd } = summary;
  const { head, body, foot } = scoreTable(summary);
  return paragraphs([
    [`Run ${run_id}${label === null ? '' : ` (${oneLine(label)})`}`],
    table([...head, ...body, ...foot]),
    [summary.note, ...caveatsOf(summary), stopped_because ?? []].flat(),
    [
      `${countOf(model_calls, 'model call')}, ${formatTokens(tokens)}, cost ${formatCost(cost_usd)}`,
    ],
  ]);
}
