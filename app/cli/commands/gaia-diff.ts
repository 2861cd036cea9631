import { diffRuns } from '../../../benchmarks/report/diff.js';
import { findReport } from '../../gaia/find-report.js';
import { Runs } from '../../gaia/runs.js';
import { Home, loadEnvironment } from '../../settings/environment.js';
import { formatDiff } from '../display/diff.js';
import { EXIT, printResult, type ExitCode } from '../output.js';

export interface DiffOptions {
  failOnRegression?: boolean;
  failOnSignificantRegression?: boolean;
  json?: boolean;
}

export async function gaiaDiff(a: string, b: string, options: DiffOptions): Promise<ExitCode> {
  const home = new Home(await loadEnvironment());
  const diff = await Runs.use(home, async (runs) =>
    diffRuns(await findReport(runs, a), await findReport(runs, b)),
  );
  printResult(diff, options.json, formatDiff);
  const isFatal =
    options.failOnRegression || (options.failOnSignificantRegression && diff.significant);
  return diff.regression && isFatal ? EXIT.stopped : EXIT.done;
}
