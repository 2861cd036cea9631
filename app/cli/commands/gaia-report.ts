import { join } from 'node:path';
import { Runs } from '../../gaia/runs.js';
import { Home, loadEnvironment } from '../../settings/environment.js';
import { formatSummary } from '../display/summary.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';

export async function gaiaReport(runId: string, options: { json?: boolean }): Promise<ExitCode> {
  const home = new Home(await loadEnvironment());
  const report = await Runs.use(home, (runs) => runs.writeReport(runId, null));
  printResult(report, options.json, formatSummary);
  say(`\nReport: ${join(home.run(runId), 'report.html')}`);
  return EXIT.done;
}
