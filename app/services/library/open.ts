import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { InputError } from '../../../protocol/errors.js';
import { Host } from '../../host/host.js';
import { needsOfAgent } from '../../host/needs.js';
import { resolveTiers } from '../../settings/models.js';
import { loadSettings } from '../../settings/settings.js';
import { chooseTools, type ChosenTools } from '../../host/tools.js';
import { Client } from './client.js';
import { checked, OpenOptions } from './options.js';
import type { Runtime as PublicRuntime, RuntimeOptions } from './types.js';

const SCRATCH_PREFIX = 'lilith-workspaces-';

export async function openRuntime(given: RuntimeOptions): Promise<PublicRuntime> {
  // A worker that is ended while it writes to the store can abort the process.
  if (!isMainThread) throw new InputError('Only the main thread may open a runtime.');
  const options = checked(OpenOptions, given, 'openRuntime');
  const { name, plugins, builtInTools, nats, workers: threads, warn = () => {} } = options;
  const user = await loadSettings({ env: options.env });
  const tiers = resolveTiers(user.environment, user.file);
  const tools = withOwnTools(await chooseTools(user, { names: builtInTools, plugins }));
  const pluginRoles = tools.plugins.actors.map(({ role }) => role);
  const roles = tiers ? (['embedded-agent'] as const) : [];
  const offers = tiers ? needsOfAgent(tiers, tools.toolbox.names) : [];

  const scratch = nats === undefined ? undefined : await mkdtemp(join(tmpdir(), SCRATCH_PREFIX));
  if (!scratch) await user.home.make(user.home.workspaces);
  const workspaces = { folder: scratch ?? user.home.workspaces, isReplicated: !!scratch };
  async function removeScratch(): Promise<void> {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
  const host = await Host.open(user, {
    roles,
    plugins: tools.settings.plugins,
    agents: tiers && { tiers, tools: tools.settings, workspaces },
    nats,
    threads,
    warn,
    takes: ({ role, needs }) =>
      [...roles, ...pluginRoles].includes(role) && needs.every((need) => offers.includes(need)),
  }).catch(async (error: unknown) => {
    await removeScratch();
    throw error;
  });

  const client = new Client({
    name,
    host,
    home: user.home,
    tiers,
    tools: tools.toolbox.names,
    pluginRoles,
    warn,
    close: () => host.close().finally(removeScratch),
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
