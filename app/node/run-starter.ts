import type { RunHeader } from '../../benchmarks/driver/messages.js';
import { listingOf } from '../../benchmarks/driver/stored-run.js';
import { decode } from '../../protocol/codec.js';
import { InputError } from '../../protocol/errors.js';
import type { PricesByTier } from '../../protocol/usage.js';
import type { NatsBackend } from '../../runtime/nats/backend.js';
import type { Pulled } from '../../runtime/nats/puller.js';
import type { Runtime } from '../../runtime/runtime.js';
import { Order, ORDER_VERSION, placeOrder } from '../cluster/order.js';
import type { NodeState } from '../cluster/presence.js';
import { freezeAgent, TASK_TIERS, toolNeed, type FrozenAgent } from '../gaia/agent.js';
import { NO_MODEL } from '../gaia/model-choice.js';
import { refuseChangedSettings } from '../gaia/resume.js';
import { checkRunId, newRunId, type Runs } from '../gaia/runs.js';
import { selectData } from '../gaia/selection.js';
import { newHeader, startDriver } from '../gaia/start.js';
import { pricesOf, requirePrices } from '../settings/models.js';
import { CODE_TOOLS, refuseUnknownTools } from '../tools.js';
import { LeftToOthers } from './desk.js';
import type { Equipment } from './equipment.js';
import type { Log } from './log.js';
import { dataPathOf, parseRequest } from './request.js';

/** Enough for a large cluster to stay busy, and for the queue's depth to show that it is short. */
const DEFAULT_WINDOW = 1000;

/** Turns requests into runs. */
export class RunStarter {
  constructor(
    private readonly parts: {
      runs: Runs<NatsBackend>;
      runtime: Runtime;
      equipment: Equipment;
      log: Log;
      peers(): NodeState[];
    },
  ) {}

  /** Needs only the data. The ids come from the stream, so a second delivery gives the same ones. */
  async takeRequest({ data: bytes, sequence, storedAt }: Pulled, quoted: unknown): Promise<void> {
    const request = parseRequest(bytes);
    const { run_id: runId = newRunId(storedAt, String(sequence)), repeat = 1 } = request;
    checkRunId(runId);
    const data = await dataPathOf(this.parts.equipment.data, request);
    const selection = await selectData({ ...request, data, taskId: request.task_id, repeat });
    await placeOrder(this.parts.runs, selection, {
      id: `request-${sequence}`,
      runId,
      force: request.force,
      isSample: data === undefined,
      tools: request.tools,
      maxToolCalls: request.max_tool_calls,
      maxCost: request.max_cost,
      concurrency: request.concurrency,
      rerunFailed: request.rerun_failed,
      request: quoted,
    });
  }

  /** Freezes this node's agent into a new run, or resumes the run with the agent that it has. */
  async takeOrder({ data: bytes }: Pulled): Promise<void> {
    const order = parseOrder(bytes);
    const { runs, runtime, log } = this.parts;
    const { backend } = runs;
    const listing = await listingOf(backend, order.scope);
    if (listing) refuseChangedSettings(listing.header, settingsOnResume(listing.header, order));
    const header =
      listing?.header ?? (await newHeader(backend, { ...order, agent: this.agentFor(order) }));

    const prices = this.pricesFor(order, header, listing?.progress.prices);
    const terms = {
      window: order.concurrency ?? DEFAULT_WINDOW,
      maxCost: order.maxCost ?? null,
      prices,
    };
    const start = { header, terms, rerunFailed: order.rerunFailed ?? false };
    await startDriver({ runtime, backend }, order.scope, start, order.id);
    if (listing) await backend.delivery.recover(order.scope);
    log.info(
      { run_id: order.runId, jobs: header.jobs },
      listing ? 'resumed a run' : 'started a run',
    );
  }

  private agentFor(order: Order): FrozenAgent {
    const { tiers, tools, hasModel } = this.parts.equipment;
    const peers = this.parts.peers();
    const { tools: names = tools.toolbox.names, models = {} } = order;
    const offered = peers.flatMap(({ offers }) => offers);
    const isOnAnotherNode = (name: string): boolean => offered.includes(toolNeed(name));
    refuseUnknownTools(
      names.filter((name) => !isOnAnotherNode(name)),
      [...new Set([...tools.toolbox.names, ...CODE_TOOLS])],
    );

    const lacking = [
      ...TASK_TIERS.filter((tier) => (models[tier] ?? tiers[tier].model) !== tiers[tier].model).map(
        (tier) => `the ${tier} model ${models[tier]}`,
      ),
      ...names.filter((name) => !tools.toolbox.names.includes(name)).map(toolNeed),
    ];
    if (lacking.length === 0 && !hasModel && !order.isSample) {
      if (!peers.some((peer) => peer.hasModel))
        throw new InputError(`On the coordinator node: ${NO_MODEL}`);
      lacking.push('a model');
    }
    if (lacking.length > 0)
      throw new LeftToOthers(
        `It leaves run ${order.runId} to others, since it lacks ${lacking.join(' and ')}.`,
      );
    return freezeAgent(
      tiers,
      { ...tools, toolbox: tools.toolbox.only(names) },
      order.maxToolCalls ?? null,
    );
  }

  /** The sender's prices, else this node's for the same model, else those that the run had. */
  private pricesFor(
    order: Order,
    { settings }: RunHeader,
    earlier: PricesByTier = {},
  ): PricesByTier {
    const { tiers, configPath } = this.parts.equipment;
    const { models } = settings;
    const own = pricesOf(tiers);
    const priceOf = (tier: 'agent' | 'cheap'): PricesByTier['agent'] =>
      order.prices?.[tier] ??
      (tiers[tier].model === models[tier] ? own[tier] : undefined) ??
      earlier[tier];
    const agent = priceOf('agent');
    const cheap = priceOf('cheap') ?? (models.cheap === models.agent ? agent : undefined);
    if (order.maxCost !== undefined && !(agent && cheap)) {
      requirePrices(tiers, `the coordinator node's ${configPath}`);
      throw new LeftToOthers(
        `It leaves run ${order.runId} to others, since it lacks its models' prices.`,
      );
    }
    return { agent, cheap };
  }
}

function parseOrder(bytes: Uint8Array): Order {
  const content = decode(bytes) as { version?: unknown } | null;
  if (typeof content?.version === 'number' && content.version > ORDER_VERSION) {
    throw new LeftToOthers(`It leaves a request of version ${content.version} to a newer Lilith.`);
  }
  return Order.parse(content);
}

/** What an order leaves to the node, the run already has. */
function settingsOnResume({ settings }: RunHeader, order: Order): RunHeader['settings'] {
  const isSameSet = (names: string[]): boolean =>
    new Set([...names, ...settings.tools]).size === settings.tools.length &&
    new Set(names).size === settings.tools.length;
  const tools = order.tools && !isSameSet(order.tools) ? order.tools : settings.tools;
  return {
    ...settings,
    ...order.data,
    tools,
    models: { ...settings.models, ...order.models },
    max_tool_calls: order.maxToolCalls ?? null,
  };
}
