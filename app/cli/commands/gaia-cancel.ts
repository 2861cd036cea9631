import { driverOf } from '../../../benchmarks/driver/messages.js';
import { letterFromOutside } from '../../../protocol/envelope.js';
import { EXIT, printResult, type ExitCode } from '../output.js';
import { withRuns, type RunsOptions } from '../with-runs.js';

export async function gaiaCancel(runId: string, options: RunsOptions): Promise<ExitCode> {
  const cancelled = await withRuns(options, async (runs) => {
    const listing = await runs.require(runId);
    if (!runs.isRunning(listing)) return false;
    await runs.backend.delivery.send(
      letterFromOutside('tell', driverOf(listing.scope), { type: 'cancel' }),
    );
    return true;
  });
  const text = cancelled
    ? `Run ${runId} is being cancelled. Its finished tasks stay.`
    : `Run ${runId} is not running.`;
  printResult({ run_id: runId, cancelled }, options.json, () => text);
  return EXIT.done;
}
