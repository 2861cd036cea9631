import { BroadcastChannel } from 'node:worker_threads';
import { createEmbeddedAgent } from '../../actors/agent/actor.js';
import { createModel } from '../../agent/model/client.js';
import { hostActors } from '../../runtime/host/host.js';
import type { HostTask } from '../../runtime/threads/calls.js';
import { loadPlugins } from './plugins.js';
import { threadTracer } from './telemetry/thread.js';
import { createToolbox } from './tools.js';
import { workspaceStoreFor } from './workspaces.js';
import { RETRY_CHANNEL, type WorkerSettings } from './workers.js';

/** With no model, there are no endpoints and no agents. */
export type EmbeddedSettings = Omit<WorkerSettings, 'endpoints'> & Partial<WorkerSettings>;

/** The entry of an embedding program's threads. */
export default async function host({ port, settings }: HostTask<EmbeddedSettings>): Promise<void> {
  const { endpoints, tools, workspaces } = settings;
  const plugins = await loadPlugins(tools.plugins);
  const retries = new BroadcastChannel(RETRY_CHANNEL);
  const { watch, aroundReply } = await threadTracer();
  const onRetry = (notice: string): void => retries.postMessage(notice);
  const { open: openWorkspace, clear: cleanUp } = workspaceStoreFor(workspaces);
  const agent =
    endpoints &&
    createEmbeddedAgent({
      model: createModel(endpoints, { onRetry, aroundReply }),
      toolbox: createToolbox(tools, plugins),
      openWorkspace,
    });
  await hostActors(port, [...plugins.actors, ...(agent ? [{ ...agent, cleanUp }] : [])].map(watch));
  retries.close();
}
