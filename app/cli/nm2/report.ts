import { oneLine, paragraphs, table } from '../../../agent/text/terminal.js';
import type { Summary } from '../../../benchmarks/nm2/report/summary.js';
import { caveatsOf, scoreTable } from '../../../benchmarks/nm2/report/table.js';
import { countOf, formatCost, formatTokens } from '../../../benchmarks/report/format.js';
import { writeScenarioReport } from '../../services/nm2/report.js';
import type { ExitCode } from '../output.js';
import { reportRun, type Reporter } from '../runs/reporting.js';
import type { RunsOptions } from '../runs/with-runs.js';

export const NM2_REPORTER: Reporter<Summary> = {
  write: writeScenarioReport,
  format: formatScenarios,
  hasFailures: ({ scenarios }) => scenarios.some(({ failed }) => failed > 0),
};

function formatScenarios(summary: Summary): string {
  const { run_id, label, stopped_because, model_calls, tokens, cost_usd } = summary;
  const { head, body, foot } = scoreTable(summary);
  return paragraphs([
    [`Run ${run_id}${label === null ? '' : ` (${oneLine(label)})`}`],
    table([...head, ...body, ...foot]),
    [summary.note, ...caveatsOf(summary).map(oneLine), stopped_because ?? []].flat(),
    [
      `${countOf(model_calls, 'model call')}, ${formatTokens(tokens)}, cost ${formatCost(cost_usd)}`,
    ],
  ]);
}

export function nm2Report(runId: string, options: RunsOptions): Promise<ExitCode> {
  return reportRun(runId, NM2_REPORTER, options);
}
