import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { bundled } from '../../../agent/bundle.js';
import { agentContract } from '../../../protocol/agent.js';
import { InputError } from '../../../protocol/errors.js';
import { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { Runtime } from '../../../runtime/runtime.js';
import { resolveTiers } from '../../settings/models.js';
import { loadSettings } from '../../settings/settings.js';
import { flushTraces, startTracing } from '../../host/telemetry/tracing.js';
import { chooseTools, type ChosenTools } from '../../host/tools.js';
import { hearRetries } from '../../host/workers.js';
import { Client } from './client.js';
import { needsOfAgent } from './needs.js';
import { checked, OpenOptions } from './options.js';
import type { Runtime as PublicRuntime, RuntimeOptions } from './types.js';
import type { EmbeddedSettings } from '../../host/library-worker.js';

export async function openRuntime(given: RuntimeOptions): Promise<PublicRuntime> {
  // A worker that is ended while it writes to the store can abort the process.
  if (!isMainThread) throw new InputError('Only the main thread may open a runtime.');
  const options = checked(OpenOptions, given, 'openRuntime');
  const { name, plugins, builtInTools, nats, workers: threads, warn = () => {} } = options;
  const user = await loadSettings({ env: options.env });
  const tiers = resolveTiers(user.environment, user.file);
  const tools = withOwnTools(await chooseTools(user, { names: builtInTools, plugins }));
  await startTracing(warn);

  let cluster: NatsBackend | undefined;
  if (nats !== undefined) {
    const { openCluster } = await import('../../host/cluster.js');
    cluster = await openCluster(user.environment, { urls: nats, warn });
  }
  const backend = cluster ?? (await EmbeddedBackend.open(user.home.store));
  const scratch = cluster && (await mkdtemp(join(tmpdir(), 'lilith-workspaces-')));
  if (!scratch) await user.home.make(user.home.workspaces);
  const settings: EmbeddedSettings = {
    endpoints: tiers,
    tools: tools.settings,
    workspaces: { folder: scratch ?? user.home.workspaces, travel: cluster !== undefined },
  };
  const entry = bundled('library-worker');
  const runtime = new Runtime({ backend, workers: { entry, settings, threads } });
  const stopHearing = hearRetries(warn);
  async function close(): Promise<void> {
    stopHearing();
    await runtime.close();
    await backend.close();
    if (scratch) await rm(scratch, { recursive: true, force: true });
    await flushTraces();
  }

  const ownRoles = tools.plugins.actors.map(({ role }) => role);
  const roles = [...ownRoles, ...(tiers ? [agentContract.role] : [])];
  const offers = tiers ? needsOfAgent(tiers, tools.toolbox.names) : [];
  const isOffered = (need: string): boolean => offers.includes(need);
  await cluster?.delivery
    .serveOnly(({ role, needs }) => roles.includes(role) && needs.every(isOffered))
    .catch(async (error: unknown) => {
      await close();
      throw error;
    });

  const client = new Client({
    name,
    runtime,
    scopes: backend.scopes,
    home: user.home,
    tiers,
    tools: tools.toolbox.names,
    roles: cluster ? undefined : ownRoles,
    warn,
    close,
  });
  // Only these, so that nothing else can come to be relied on.
  return {
    ask: (actor, message, askOptions) => client.ask(actor, message, askOptions) as Promise<never>,
    runAgent: (agentOptions) => client.runAgent(agentOptions),
    erase: () => client.erase(),
    close: () => client.close(),
  };
}

function withOwnTools(tools: ChosenTools): ChosenTools {
  if (tools.missing) throw new InputError(tools.missing);
  const names = [...tools.toolbox.names, ...tools.plugins.tools.map(({ name }) => name)];
  return { ...tools, toolbox: tools.available.only(names) };
}
