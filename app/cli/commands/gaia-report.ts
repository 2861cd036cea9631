import { join } from 'node:path';
import { formatSummary } from '../display/summary.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';
import { withRuns, type RunsOptions } from '../with-runs.js';

export function gaiaReport(runId: string, options: RunsOptions): Promise<ExitCode> {
  return withRuns(options, async (runs) => {
    printResult(await runs.writeReport(runId), options.json, formatSummary);
    say(`\nReport: ${join(runs.home.run(runId), 'report.html')}`);
    return EXIT.done;
  });
}
