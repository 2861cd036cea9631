import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { endTurn } from '../../../actors/conversation/layout.js';
import { takeTurn, type Prompt, type Reply } from '../../../actors/conversation/turn.js';
import type { AskCheap, TurnReport } from '../../../actors/memory/conversation/index.js';
import { MEMORY_TOOL_NAMES } from '../../../actors/memory/tools/index.js';
import { messagesOf } from '../../../actors/skills/opening.js';
import type { Account } from '../../../agent/loop/account.js';
import { runAgent, type AgentEnvironment } from '../../../agent/loop/index.js';
import type { Monitor } from '../../../agent/loop/loop.js';
import {
  withMaxToolCalls,
  type AgentSpec,
  type Budget,
  type OpenProfile,
} from '../../../agent/loop/spec.js';
import type { DurableWorkspace } from '../../../agent/loop/workspaces/workspaces.js';
import type { Model } from '../../../agent/model/model.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import type { Tool } from '../../../agent/tools/tool.js';
import { specOf, Toolbox } from '../../../agent/tools/toolbox.js';
import { fingerprint } from '../../../protocol/codec.js';
import type { TrialAssignment } from '../../../protocol/scenario.js';
import { compactorContract } from '../../../protocol/team.js';
import type { ActorContext } from '../../../runtime/actor.js';
import type { Row } from '../rows.js';
import { notesTool } from '../scenario/notes.js';
import { LabTool, type Scenario, type ScriptedTool } from '../scenario/schema.js';
import { TargetStore } from '../target/store.js';
import { addressOf, type TrialStore } from './store.js';

const BUDGET: Budget = { maxToolCalls: 12, warnAt: 8 };
const COMPACTOR_TIMEOUT_SECONDS = 600;

/** What the conversations of one trial share. */
export interface TrialSetup extends Pick<TrialAssignment, 'arm' | 'isOutside'> {
  context: ActorContext;
  /** Starts the names of the following steps with `prefix`. */
  prefixSteps(prefix: string): void;
  scenario: Scenario;
  profile: OpenProfile;
  model: Model;
  labTools: Toolbox | undefined;
  workspace: DurableWorkspace;
  account: Account;
  store: TrialStore | TargetStore;
  /** One call to the cheap tier, as the turn with this name. */
  askCheap(turn: string): AskCheap;
}

type Answer = Pick<Row, 'reply' | 'error' | 'tool_calls' | 'memory' | 'target' | 'seconds'> & {
  failSafe: boolean;
};

/** How a turn's model calls are made. */
type Route = Pick<AgentEnvironment, 'context' | 'model'>;

/** The assistant in one conversation: chat's turn, with the scenario's agent, tools and memory. */
export class Assistant {
  private readonly spec: AgentSpec;
  private readonly scriptedTools: Tool[];

  constructor(
    private readonly setup: TrialSetup,
    /** `name` is such as `c2`. */
    private readonly conversation: { name: string; user: string },
  ) {
    const { profile, scenario } = setup;
    this.scriptedTools = (scenario.tools ?? []).map(scriptedTool);
    // The run's tools are those of all its scenarios.
    const others: string[] = LabTool.options.filter((name) => !scenario.lab_tools?.includes(name));
    const own = profile.tools.filter(({ name }) => !others.includes(name));
    this.spec = {
      instructions: profile.instructions,
      style: 'conversation',
      tools: [...own, ...this.scriptedTools.map(specOf)],
      budget: withMaxToolCalls(BUDGET, profile.maxToolCalls),
      windowTokens: profile.contextWindowTokens,
    };
  }

  /** Messages are numbered from 1. */
  async answer(number: number, text: string): Promise<Answer> {
    const { context, account, profile, arm, isOutside } = this.setup;
    const { name, user } = this.conversation;
    const idOf = (message: number): string => `${name}m${message}`;
    const msBefore = account.ms;
    const started = performance.now();
    const seen: Pick<Answer, 'memory' | 'target' | 'tool_calls' | 'failSafe'> = {
      memory: null,
      tool_calls: [],
      failSafe: false,
    };

    // A step, since a replay would measure only itself. The account has the cheap tier's time.
    async function timeMemory(report: TurnReport): Promise<void> {
      const ms = Math.max(0, Math.round(performance.now() - started) - (account.ms - msBefore));
      const timed = await context.step('memory-report', 'read', () => ({ report, ms }));
      account.ms += timed.ms;
      seen.memory = timed.report;
    }

    this.setup.prefixSteps(idOf(number));
    const route = await this.routeOfTurn((observed) => Object.assign(seen, observed));
    const turn = await takeTurn(
      { number, text, files: [] },
      {
        context,
        account,
        windowTokens: profile.contextWindowTokens,
        compactor: context.child(`${name}-history`, compactorContract),
        compactorOptions: {
          needs: profile.compactorNeeds,
          timeoutSeconds: COMPACTOR_TIMEOUT_SECONDS,
        },
        memory: {
          address: addressOf(context, user),
          // An outside server has a memory of its own.
          mode: isOutside ? 'off' : arm,
          ask: this.setup.askCheap('learn'),
          originOf: idOf,
          onReport: isOutside ? undefined : timeMemory,
        },
        keepsAdditions: true,
        reply: async (prompt, attempt) => {
          if (attempt > 1) this.setup.prefixSteps(`${idOf(number)}r${attempt}`);
          const { tool_calls, failSafe, ...reply } = await this.run(text, prompt, route);
          Object.assign(seen, { tool_calls, failSafe });
          return reply;
        },
      },
    );
    await endTurn(context.keyspace, { ...turn, warnings: [] });

    const result =
      turn.ending === 'answered' ? { reply: turn.reply } : { reply: null, error: turn.reply };
    return { ...result, ...seen, seconds: (account.ms - msBefore) / 1000 };
  }

  /** An agent's first step is a model call, after which an outside server is asked what it did. */
  private async routeOfTurn(
    onObserved: (seen: Pick<Row, 'memory' | 'target'>) => void,
  ): Promise<Route> {
    const { context, model, store } = this.setup;
    if (!(store instanceof TargetStore)) return { context, model };
    const turn = await store.beginTurn(this.conversation.user);
    let observed: Promise<void> | undefined;
    const step: ActorContext['step'] = async (...parts) => {
      const result = await context.step(...parts);
      await (observed ??= turn.observe().then(onObserved));
      return result;
    };
    return { context: { ...context, step }, model: turn.model };
  }

  private async run(
    goal: string,
    prompt: Prompt,
    route: Route,
  ): Promise<Reply & Pick<Answer, 'tool_calls' | 'failSafe'>> {
    const { arm, scenario, store, workspace, labTools } = this.setup;
    const { user } = this.conversation;
    let hasReadToolOutput = prompt.followsToolOutput;
    const monitor: Monitor = {
      accepts: () => true,
      review(_turn, _results, { view }) {
        const calls = view.history.at(-1)?.calls ?? [];
        hasReadToolOutput ||= calls.some(({ tool }) => !MEMORY_TOOL_NAMES.includes(tool));
        return Promise.resolve('continue');
      },
    };
    const ofMemory = store.tools(user, {
      mode: arm,
      said: () => prompt.said,
      hasReadToolOutput: () => hasReadToolOutput,
      consent: ({ action }) => Promise.resolve(scenario.consent?.includes(action) ?? false),
    });
    const notes = notesTool(workspace.folder, user);
    const toolbox = (labTools ?? new Toolbox([])).with(notes, ...ofMemory, ...this.scriptedTools);

    const task = { goal, messages: messagesOf(prompt) };
    const ending = await runAgent(this.spec, task, {
      ...this.setup,
      ...route,
      toolbox,
      monitor,
      workspace: labTools ? partOf(workspace, user) : workspace,
    });
    const calls = ending.view.history.flatMap((turn) => turn.calls);
    return {
      isDone: ending.kind === 'replied',
      text: ending.kind === 'replied' ? ending.text : ending.cause,
      isTrusted: !hasReadToolOutput,
      toolCalls: calls.length,
      tool_calls: calls.map(({ tool, arguments: input, result }) => ({
        name: tool,
        arguments: input,
        result,
      })),
      failSafe: ending.failSafe,
    };
  }
}

/** A folder for one user's files, from which no tool reaches the notes or another user's. */
function partOf(workspace: DurableWorkspace, user: string): AgentEnvironment['workspace'] {
  const folder = join(workspace.folder, `files-${fingerprint(user)}`);
  return {
    folder,
    limit: workspace.limit,
    step: (name, effect, action, options) =>
      workspace.step(
        name,
        effect,
        (signal) => mkdir(folder, { recursive: true }).then(() => action(signal)),
        options,
      ),
  };
}

const NO_ARGUMENTS = z.object({});

function scriptedTool({ name, description, output }: ScriptedTool): Tool {
  const text = wrapEvidence('tool_output', [{ source: name, text: output }]);
  return {
    name,
    description,
    effect: 'read',
    input: NO_ARGUMENTS,
    run: () => Promise.resolve(text),
  };
}
