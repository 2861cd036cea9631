// The runtime that programs get from `openRuntime`. api.ts has its published types.
import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { z } from 'zod';
import { pluginActorIn, roleOf } from '../../../agent/loop/ask-actor.js';
import { agentContract } from '../../../protocol/agent.js';
import { fingerprint } from '../../../protocol/codec.js';
import { refTo, type ActorRef } from '../../../protocol/contract.js';
import { InputError } from '../../../protocol/errors.js';
import { MAX_TASK_CHARS } from '../../../protocol/skills.js';
import { Host } from '../../host/host.js';
import { needsOfAgent } from '../../host/needs.js';
import { chooseTools, type ChosenTools } from '../../host/tools.js';
import type { Home } from '../../settings/environment.js';
import { NO_MODEL_IS_SET, resolveTiers, type Tiers } from '../../settings/models.js';
import { loadSettings } from '../../settings/settings.js';
import { outcomeOf } from '../skills/registry.js';
import type { AgentOutcome, Runtime as PublicRuntime, RuntimeOptions } from './api.js';

const SCRATCH_PREFIX = 'lilith-workspaces-';

interface Parts {
  name: string;
  host: Host;
  home: Home;
  tiers: Tiers | undefined;
  tools: string[];
  pluginRoles: string[];
  warn: (warning: string) => void;
  close: () => Promise<void>;
}

const MAX_WORKERS = 256;
const MAX_TOOL_CALLS = 10_000;

const Id = z.string().min(1);
const Signal = z.instanceof(AbortSignal).optional();
const Warn = z.custom<(warning: string) => void>((value) => typeof value === 'function');

const PluginPath = z
  .union([z.string(), z.instanceof(URL)])
  .transform(String)
  .transform((given) => (given.startsWith('file:') ? fileURLToPath(given) : resolve(given)))
  .refine((path) => !isThisProgram(path), 'must be a module of its own, and not the program');

const OpenOptions = z.strictObject({
  name: z.string().regex(/^[\w-]{1,80}$/, 'must be 1 to 80 letters, digits, "_" and "-"'),
  plugins: z.array(PluginPath).default([]),
  builtInTools: z.array(z.string()).default([]),
  nats: z.string().optional(),
  env: z.record(z.string(), z.string().optional()).default({}),
  workers: z.int().min(1).max(MAX_WORKERS).default(1),
  warn: Warn.optional(),
});

const AskOptions = z.strictObject({ id: Id, messageId: Id.optional(), signal: Signal });

const RunOptions = z.strictObject({
  id: Id.optional(),
  task: z.string().max(MAX_TASK_CHARS).regex(/\S/, 'must not be empty'),
  instructions: z.string().max(MAX_TASK_CHARS).default('Do the task, and reply with the result.'),
  tools: z.array(z.string()).optional(),
  maxToolCalls: z.int().min(0).max(MAX_TOOL_CALLS).optional(),
  signal: Signal,
});

/** Turns a program's calls into messages, all within the one scope of its name. */
class Client {
  private closing: Promise<void> | undefined;

  constructor(private readonly parts: Parts) {}

  async ask(actor: string | { role: string }, message: unknown, given: unknown): Promise<unknown> {
    const { id, messageId = randomUUID(), signal } = checked(AskOptions, given, 'ask');
    const { host, pluginRoles } = this.parts;
    // On a cluster, another node may have any role.
    if (!host.cluster && !pluginRoles.includes(roleOf(actor))) {
      throw new InputError(`No plugin of this runtime has the role ${roleOf(actor)}.`);
    }
    const to = pluginActorIn(await this.scope(), actor, id);
    return this.send(to, message, { messageId, signal });
  }

  async runAgent(given: unknown): Promise<AgentOutcome> {
    const { host, tiers, warn } = this.parts;
    const options = checked(RunOptions, given, 'runAgent');
    const { id = randomUUID(), task, instructions, maxToolCalls = null, signal } = options;
    const { tools = this.parts.tools } = options;
    if (!tiers) throw new InputError(NO_MODEL_IS_SET);
    this.refuseUnknown(tools);

    const to = refTo(agentContract, await this.scope(), fingerprint(id));
    const windowTokens = tiers.agent.contextWindow ?? null;
    const order = { task, instructions, tools, maxToolCalls, windowTokens };
    const needs = host.cluster && needsOfAgent(tiers, tools);
    const reply = await this.send(to, order, { messageId: 'run', signal, needs });
    if (reply.taskFingerprint !== fingerprint(task)) {
      throw new InputError(`The run ${id} had another task. Give each task an id of its own.`);
    }
    for (const warning of reply.warnings ?? []) warn(warning);
    return outcomeOf(reply);
  }

  async erase(): Promise<void> {
    const { host, home } = this.parts;
    const scope = await this.scope();
    await host.backend.scopes.renew(scope);
    // On a cluster, a folder of this name would belong to the home's own store.
    if (!host.cluster) await rm(join(home.workspaces, scope), { recursive: true, force: true });
  }

  close(): Promise<void> {
    return (this.closing ??= this.parts.close());
  }

  private scope(): Promise<string> {
    if (this.closing) throw new InputError('This runtime is closed.');
    return this.parts.host.backend.scopes.share(`shared.program.${this.parts.name}`);
  }

  private refuseUnknown(names: string[]): void {
    const { tools } = this.parts;
    const unknown = names.find((name) => !tools.includes(name));
    if (unknown === undefined) return;
    const known = tools.join(', ') || 'none';
    throw new InputError(`${unknown} is in no plugin, nor in builtInTools. The tools: ${known}.`);
  }

  private async send<Input, Output>(
    to: ActorRef<Input, Output>,
    body: Input,
    { messageId, signal, needs }: { messageId: string; signal?: AbortSignal; needs?: string[] },
  ): Promise<Output> {
    const id = fingerprint(to.address, messageId);
    try {
      return await this.parts.host.ask(to, body, { id, signal, needs });
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    }
  }
}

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

function checked<Options>(schema: z.ZodType<Options>, given: unknown, of: string): Options {
  const { data, error } = schema.safeParse(given);
  if (error) throw new InputError(`Wrong options for ${of}.\n${z.prettifyError(error)}`);
  return data;
}

/** Its import would wait for the very call that imports it. */
function isThisProgram(path: string): boolean {
  try {
    return realpathSync(path) === realpathSync(process.argv[1] ?? '');
  } catch {
    return false;
  }
}
