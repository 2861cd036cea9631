import { diffRuns } from '../../../benchmarks/report/diff.js';
import { findReport } from '../../services/gaia/find-report.js';
import { formatDiff } from '../display/diff.js';
import { EXIT, printResult, type ExitCode } from '../output.js';
import { withRuns, type RunsOptions } from '../runs/with-runs.js';

export interface DiffOptions extends RunsOptions {
  failOnRegression?: boolean;
  failOnSignificantRegression?: boolean;
}

export async function gaiaDiff(a: string, b: string, options: DiffOptions): Promise<ExitCode> {
  const diff = await withRuns(options, async (runs) =>
    diffRuns(await findReport(runs, a), await findReport(runs, b)),
  );
  printResult(diff, options.json, formatDiff);
  const isFatal =
    options.failOnRegression || (options.failOnSignificantRegression && diff.significant);
  return diff.regression && isFatal ? EXIT.stopped : EXIT.done;
}
