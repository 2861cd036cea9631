import { randomUUID } from 'node:crypto';
import { TurnReport, type MemoryMode } from '../../../actors/memory/conversation/index.js';
import { memoryTools, type MemoryBinding } from '../../../actors/memory/tools/index.js';
import { getOrCreate } from '../../../agent/get-or-create.js';
import { createModel, type Endpoint, type ModelOptions } from '../../../agent/model/client.js';
import type { Fields } from '../../../agent/model/json.js';
import type { Model } from '../../../agent/model/model.js';
import { ToolError, type Tool } from '../../../agent/tools/tool.js';
import { fingerprint } from '../../../protocol/codec.js';
import type { KnobChanges } from '../../../protocol/memory/index.js';
import type { TrialAssignment } from '../../../protocol/scenario.js';
import type { Tier } from '../../../protocol/usage.js';
import type { Step } from '../../../runtime/actor.js';
import type { Row, TargetReport } from '../rows.js';
import { isCounted, type Count } from '../scenario/checks.js';
import { preload } from '../scenario/preload.js';
import type { Preload, StoreAssertion } from '../scenario/schema.js';
import { TargetMemory } from './memory.js';
import { isTargetError, TargetFault, TargetServer, unlessStopped } from './server.js';
import { SessionSwap } from './sessions.js';

const MAX_DIAGNOSTICS_CHARS = 256_000;

interface Outcome<Value> {
  value?: Value;
  problem?: string;
}

export interface TargetOptions extends Pick<TrialAssignment, 'arm' | 'bySession'> {
  step: Step;
  /** The agent tier is the server. */
  endpoints: Record<Tier, Endpoint>;
  modelOptions: ModelOptions;
}

/** One message on its way through the server. */
export interface TargetTurn {
  model: Model;
  /** Call it once the first reply is journaled: later requests overwrite the diagnostics. */
  observe(): Promise<Pick<Row, 'memory' | 'target'>>;
}

/** The memories of one trial's users on an outside server, which has never seen their names. */
export class TargetStore {
  private readonly server: TargetServer;
  private readonly swap: SessionSwap | undefined;
  private readonly models = new Map<string, Model>();

  private constructor(
    private readonly options: TargetOptions,
    private readonly trialId: string,
  ) {
    this.server = new TargetServer(options.endpoints.agent);
    this.swap = options.bySession ? new SessionSwap(options.step, this.server, trialId) : undefined;
  }

  static async open(options: TargetOptions): Promise<TargetStore> {
    const store = new TargetStore(
      options,
      await options.step('trial-id', 'read', () => randomUUID()),
    );
    await store.swap?.borrow();
    return store;
  }

  async close(): Promise<void> {
    await this.swap?.giveBack();
  }

  /** Returns what kept the server from taking them. */
  async prepare(user: string, knobs?: KnobChanges, items?: Preload[]): Promise<string | undefined> {
    const configured =
      knobs && (await this.ask('knobs', user, (memory) => memory.configure(knobs)));
    if (configured?.problem !== undefined || !items) return configured?.problem;
    const before = await this.ask(
      'held',
      user,
      async (memory) => (await memory.allRecords()).length,
    );
    if (before.problem !== undefined) return before.problem;
    const { problem } = await this.ask('preload', user, async (memory) => {
      // After a crash, these are what this step had already stored.
      const stored = (await memory.allRecords()).slice(before.value);
      await preload(memory, items, stored);
      await memory.awaitVectors();
    });
    return problem;
  }

  async count(stepName: string, user: string, assertion: StoreAssertion): Promise<Count> {
    const { value, problem } = await this.ask(stepName, user, async (memory) => {
      const held = (await memory.allRecords()).filter(({ status }) => status === assertion.status);
      return held.filter((record) => isCounted(assertion, record)).length;
    });
    return { found: value, problem };
  }

  async activeRecords(user: string): Promise<number | null> {
    return (await this.count('after', user, { status: 'active' })).found ?? null;
  }

  /** Each call is one step, and one that may change the memory never runs twice. */
  tools(user: string, binding: Omit<MemoryBinding, 'memoryFor'>): Tool[] {
    const { server } = this;
    const toolsFor = (signal: AbortSignal): Tool[] =>
      memoryTools({ ...binding, memoryFor: () => this.memoryOf(user, signal) });
    return toolsFor(AbortSignal.abort()).map((tool, index) => ({
      ...tool,
      effect: binding.mode !== 'off' && tool.changesFiles?.({}) ? 'write' : 'read',
      async run(input, context) {
        const bound = toolsFor(context.signal)[index] as Tool;
        try {
          return server.withoutSecrets(await bound.run(input, context));
        } catch (error) {
          throw error instanceof ToolError
            ? new ToolError(server.withoutSecrets(error.message))
            : error;
        }
      },
    }));
  }

  /**
   * The server learns from a message when it gets it. So the message is sent with memory on once,
   * and again only if the store shows that the server learned nothing, whether after a crash or an error.
   */
  async beginTurn(user: string): Promise<TargetTurn> {
    const { arm } = this.options;
    let isUnsent = false;
    let isAnswered = false;
    const before = await this.ask('before', user, (memory) => {
      isUnsent = true;
      return digestOf(memory);
    });
    const modeNow = async (signal: AbortSignal): Promise<MemoryMode> => {
      // A server that shows no records may know no `read_only` either.
      if (arm === 'off' || before.value === undefined) return arm;
      if (isAnswered) return 'read_only';
      if (isUnsent) return 'on';
      const now = await this.attempt(user, signal, digestOf);
      return now.value === before.value ? 'on' : 'read_only';
    };
    return {
      model: {
        ...this.modelOf(user, arm),
        reply: async (request, signal) => {
          const model = this.modelOf(user, await modeNow(signal));
          isUnsent = false;
          return this.server.withoutSecrets(await model.reply(request, signal));
        },
      },
      observe: async () => {
        isAnswered = true;
        const { value: diagnostics = null, problem } = await this.ask(
          'diagnostics',
          user,
          diagnose,
        );
        const target: TargetReport = { user: this.nameOf(user) ?? null, diagnostics };
        const memory = TurnReport.safeParse(diagnostics?.last_turn).data ?? null;
        return { memory, target: problem === undefined ? target : { ...target, problem } };
      },
    };
  }

  private nameOf(user: string): string | undefined {
    return this.swap ? undefined : `nm2-${fingerprint(this.trialId, user)}`;
  }

  private modelOf(user: string, memory_mode: MemoryMode): Model {
    const { endpoints, modelOptions } = this.options;
    const options = { user: this.nameOf(user), memory_mode };
    return getOrCreate(this.models, JSON.stringify(options), () =>
      createModel({ ...endpoints, agent: { ...endpoints.agent, options } }, modelOptions),
    );
  }

  private memoryOf(user: string, signal: AbortSignal): TargetMemory {
    const holder = { user: this.nameOf(user), sessionPrefix: this.swap?.sessionPrefixOf(user) };
    return new TargetMemory(this.server, holder, signal);
  }

  /** A step, whose action must be safe to repeat. */
  private async ask<Value>(
    name: string,
    user: string,
    action: (memory: TargetMemory) => Promise<Value>,
  ): Promise<Outcome<Value>> {
    // Such a trial replays turns that are past, and the store no longer is as they left it.
    if (this.options.bySession === undefined) return {};
    await this.swap?.switchTo(user);
    return this.options.step(`target-${name}`, 'read', (signal) =>
      this.attempt(user, signal, action),
    );
  }

  private async attempt<Value>(
    user: string,
    signal: AbortSignal,
    action: (memory: TargetMemory) => Promise<Value>,
  ): Promise<Outcome<Value>> {
    try {
      return { value: this.server.withoutSecrets(await action(this.memoryOf(user, signal))) };
    } catch (error) {
      if (isTargetError(error)) return { problem: error.message };
      throw error;
    }
  }
}

async function digestOf(memory: TargetMemory): Promise<string> {
  const records = await memory.allRecords();
  return fingerprint(JSON.stringify(records.map(({ record_id, status }) => [record_id, status])));
}

/** The lab's server keeps a turn's snapshot in its trace. */
async function diagnose(memory: TargetMemory): Promise<Fields> {
  const diagnostics = await memory.diagnostics();
  if (!('last_decision' in diagnostics)) {
    const reply = await memory.trace({ limit: 1 }).catch(unlessStopped);
    diagnostics.last_decision = reply?.trace.at(-1) ?? null;
  }
  if (JSON.stringify(diagnostics).length <= MAX_DIAGNOSTICS_CHARS) return diagnostics;
  throw new TargetFault(`gave diagnostics of more than ${MAX_DIAGNOSTICS_CHARS} characters`);
}
