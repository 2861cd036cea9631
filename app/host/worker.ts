import { BroadcastChannel } from 'node:worker_threads';
import { createCompactor } from '../../actors/compactor/compactor.js';
import { createCoordinator } from '../../actors/coordinator/coordinator.js';
import { createEmbeddedAgent } from '../../actors/agent/actor.js';
import { goalActors } from '../../actors/goal/index.js';
import { heuristicsActors } from '../../actors/heuristics/index.js';
import { memoryActors } from '../../actors/memory/index.js';
import { createModel } from '../../agent/model/client.js';
import { createSubAgent } from '../../actors/sub-agent/sub-agent.js';
import { createSupervisor } from '../../actors/supervisor/supervisor.js';
import { KEPT_AFTERWARDS } from '../../agent/loop/workspaces/limit.js';
import { BENCHMARK_NAMES } from '../../benchmarks/driver/benchmarks.js';
import { createDriver } from '../../benchmarks/driver/driver.js';
import { isCorrect } from '../../benchmarks/gaia/scorer.js';
import { scenarioActors } from '../../benchmarks/nm2/index.js';
import type { Actor, LazyActor } from '../../runtime/actor.js';
import { hostActors } from '../../runtime/host/host.js';
import type { HostTask } from '../../runtime/threads/calls.js';
import { loadPlugins } from './plugins.js';
import { threadTracer } from './telemetry/thread.js';
import { createToolbox } from './tools.js';
import { RETRY_CHANNEL, type WorkerSettings } from './workers.js';
import { workspaceStoreFor } from './workspaces.js';

/** The entry of every worker thread. */
export default async function host({ port, settings }: HostTask<WorkerSettings>): Promise<void> {
  const { endpoints, tools, workspaces } = settings;
  const plugins = await loadPlugins(tools.plugins);
  const retries = new BroadcastChannel(RETRY_CHANNEL);
  const tracer = await threadTracer();
  const modelOptions = {
    onRetry: (notice: string) => retries.postMessage(notice),
    aroundReply: tracer.aroundReply,
  };
  const model = createModel(endpoints, modelOptions);
  const { open: openWorkspace, clear } = workspaceStoreFor(workspaces);
  const services = {
    model,
    toolbox: createToolbox(tools, plugins),
    openWorkspace,
  };
  const actors: (Actor | LazyActor)[] = [
    { ...createCoordinator(services), cleanUp: (task) => clear(task, KEPT_AFTERWARDS) },
    { ...createSubAgent(services), cleanUp: clear },
    { ...createEmbeddedAgent(services), cleanUp: clear },
    createSupervisor(model),
    createCompactor(model),
    ...BENCHMARK_NAMES.map((benchmark) => createDriver(benchmark, isCorrect)),
    ...scenarioActors({ ...services, endpoints, modelOptions }),
    ...heuristicsActors(model),
    ...memoryActors(),
    ...goalActors(),
    ...plugins.actors,
  ];
  await hostActors(port, actors.map(tracer.watch));
  retries.close();
}
