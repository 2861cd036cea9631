import type { Summary } from '../../../benchmarks/nm2/report/summary.js';
import { writeScenarioReport } from '../../services/nm2/report.js';
import { formatScenarios } from './display.js';
import type { ExitCode } from '../output.js';
import { reportRun, type Reporter } from '../runs/display.js';
import type { RunsOptions } from '../runs/with-runs.js';

export const NM2_REPORTER: Reporter<Summary> = {
  write: writeScenarioReport,
  format: formatScenarios,
  hasFailures: ({ scenarios }) => scenarios.some(({ failed }) => failed > 0),
};

export function nm2Report(runId: string, options: RunsOptions): Promise<ExitCode> {
  return reportRun(runId, NM2_REPORTER, options);
}
