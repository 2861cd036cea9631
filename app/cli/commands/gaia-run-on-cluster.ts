import { randomUUID } from 'node:crypto';
import { InputError } from '../../../protocol/errors.js';
import { placeOrder, type Order } from '../../cluster/order.js';
import { Watch } from '../../cluster/watch.js';
import { newRunId } from '../../gaia/runs.js';
import { selectData } from '../../gaia/selection.js';
import type { UserSettings } from '../../settings/settings.js';
import { interruptSignal } from '../interrupt.js';
import { EXIT, say, type ExitCode } from '../output.js';
import { resumeCommand } from '../resume-command.js';
import { concludeRun, startDisplay } from '../run-display.js';
import { withCluster } from '../with-runs.js';
import type { RunOptions } from './gaia-run.js';

export async function runOnCluster(user: UserSettings, options: RunOptions): Promise<ExitCode> {
  const {
    tools,
    maxToolCalls,
    maxCost,
    concurrency,
    rerunFailed,
    force,
    runId = newRunId(),
  } = options;
  if (rerunFailed && options.runId === undefined)
    throw new InputError('On a cluster, --rerun-failed needs --run-id.');
  const selection = await selectData(options);

  return withCluster(options, async (runs) => {
    const id = randomUUID();
    const before = force ? undefined : await runs.find(runId);
    const earlier = before && (await runs.open(before));
    const watch = new Watch({
      runs,
      runId,
      orderId: id,
      say,
      showProgress: (run) => startDisplay(run, options),
    });
    const order = await placeOrder(runs, selection, {
      id,
      runId,
      force,
      isSample: options.data === undefined,
      ...namedModelsOf(user),
      tools,
      maxToolCalls,
      maxCost,
      concurrency,
      rerunFailed,
      request: { request_id: id, run_id: runId },
    });
    say(`Sent run ${runId} to the cluster.`);

    const signal = interruptSignal();
    signal.addEventListener('abort', () => runs.backend.broker.giveUp());
    const stop = await watch.follow(order, earlier, signal);
    if (!signal.aborted) return concludeRun(runs, runId, { stop, json: options.json });
    say(`The run goes on in the cluster. To watch it again:\n  ${resumeCommand(runId)}`);
    say(`To stop it, give the same --nats to: lilith gaia cancel ${runId}`);
    return EXIT.stopped;
  });
}

/** Only names and prices: each node brings its own endpoint and key. */
function namedModelsOf({ environment, file }: UserSettings): Pick<Order, 'models' | 'prices'> {
  const { agent: agentTier, cheap: cheapTier } = file.config.models ?? {};
  const agent = environment.LILITH_MODEL ?? agentTier?.model;
  if (agent === undefined) return {};
  const agentPrices = agent === (agentTier?.model ?? agent) ? agentTier?.prices : undefined;
  return {
    models: { agent, cheap: cheapTier?.model },
    prices: {
      agent: agentPrices,
      cheap: cheapTier?.model === undefined ? undefined : cheapTier.prices,
    },
  };
}
