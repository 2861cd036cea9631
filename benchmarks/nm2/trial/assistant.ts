import { z } from 'zod';
import { endTurn } from '../../../actors/conversation/layout.js';
import { takeTurn, type Prompt, type Reply } from '../../../actors/conversation/turn.js';
import type { AskCheap, TurnReport } from '../../../actors/memory/conversation/index.js';
import { MEMORY_TOOL_NAMES, memoryTools } from '../../../actors/memory/tools/index.js';
import { messagesOf } from '../../../actors/skills/opening.js';
import type { Account } from '../../../agent/loop/account.js';
import { runAgent } from '../../../agent/loop/index.js';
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
import type { TrialAssignment } from '../../../protocol/scenario.js';
import { compactorContract } from '../../../protocol/team.js';
import type { ActorContext } from '../../../runtime/actor.js';
import type { Row } from '../rows.js';
import { notesTool } from '../scenario/notes.js';
import type { Scenario } from '../scenario/schema.js';
import type { TrialStore } from './store.js';

const BUDGET: Budget = { maxToolCalls: 12, warnAt: 8 };
const COMPACTOR_TIMEOUT_SECONDS = 600;

/** What the conversations of one trial share. */
export interface TrialSetup extends Pick<TrialAssignment, 'arm' | 'isOutside'> {
  context: ActorContext;
  /** Starts the names of the following steps with `prefix`. */
  prefixSteps(prefix: string): void;
  scenario: Scenario;
  profile: OpenProfile;
  workspace: DurableWorkspace;
  account: Account;
  store: TrialStore;
  /** One call to the cheap tier, as the turn with this name. */
  askCheap(turn: string): AskCheap;
}

type Answer = Pick<Row, 'reply' | 'error' | 'tool_calls' | 'memory' | 'seconds'> & {
  failSafe: boolean;
};

/** The assistant in one conversation: chat's turn, with the scenario's agent, tools and memory. */
export class Assistant {
  private readonly spec: AgentSpec;
  private readonly scriptedTools: Tool[];

  constructor(
    private readonly setup: TrialSetup,
    /** `name` is such as `c2`. */
    private readonly conversation: { name: string; user: string; model: Model },
  ) {
    const { profile, scenario } = setup;
    this.scriptedTools = (scenario.tools ?? []).map(scriptedTool);
    this.spec = {
      instructions: profile.instructions,
      style: 'conversation',
      tools: [...profile.tools, ...this.scriptedTools.map(specOf)],
      budget: withMaxToolCalls(BUDGET, profile.maxToolCalls),
      windowTokens: profile.contextWindowTokens,
    };
  }

  /** Messages are numbered from 1. */
  async answer(number: number, text: string): Promise<Answer> {
    const { context, account, profile, store, arm, isOutside } = this.setup;
    const { name, user } = this.conversation;
    const idOf = (message: number): string => `${name}m${message}`;
    const msBefore = account.ms;
    const started = performance.now();
    const seen: Pick<Answer, 'memory' | 'tool_calls' | 'failSafe'> = {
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
          address: store.addressOf(user),
          // An outside server has a memory of its own.
          mode: isOutside ? 'off' : arm,
          ask: this.setup.askCheap('learn'),
          originOf: idOf,
          onReport: isOutside ? undefined : timeMemory,
        },
        keepsAdditions: true,
        reply: async (prompt, attempt) => {
          if (attempt > 1) this.setup.prefixSteps(`${idOf(number)}r${attempt}`);
          const { tool_calls, failSafe, ...reply } = await this.run(text, prompt);
          Object.assign(seen, { tool_calls, failSafe });
          return reply;
        },
      },
    );
    await endTurn(context.keyspace, { ...turn, warnings: [] });

    const result =
      turn.ending === 'answered' ? { reply: turn.reply } : { reply: null, error: turn.reply };
    const { tool_calls, memory, failSafe } = seen;
    return { ...result, tool_calls, memory, seconds: (account.ms - msBefore) / 1000, failSafe };
  }

  private async run(
    goal: string,
    prompt: Prompt,
  ): Promise<Reply & Pick<Answer, 'tool_calls' | 'failSafe'>> {
    const { arm, scenario, store, workspace } = this.setup;
    const { user, model } = this.conversation;
    let hasReadToolOutput = prompt.followsToolOutput;
    const monitor: Monitor = {
      accepts: () => true,
      review(_turn, _results, { view }) {
        const calls = view.history.at(-1)?.calls ?? [];
        hasReadToolOutput ||= calls.some(({ tool }) => !MEMORY_TOOL_NAMES.includes(tool));
        return Promise.resolve('continue');
      },
    };
    const ofMemory = memoryTools({
      mode: arm,
      memoryFor: (stepName) => store.memoryOf(user, stepName),
      said: () => prompt.said,
      hasReadToolOutput: () => hasReadToolOutput,
      consent: ({ action }) => Promise.resolve(scenario.consent?.includes(action) ?? false),
    });
    const notes = notesTool(workspace.folder, user);
    const toolbox = new Toolbox([notes, ...ofMemory, ...this.scriptedTools]);

    const task = { goal, messages: messagesOf(prompt) };
    const ending = await runAgent(this.spec, task, { ...this.setup, model, toolbox, monitor });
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

const NO_ARGUMENTS = z.object({});

function scriptedTool({ name, description, output }: NonNullable<Scenario['tools']>[number]): Tool {
  const text = wrapEvidence('tool_output', [{ source: name, text: output }]);
  return {
    name,
    description,
    effect: 'read',
    input: NO_ARGUMENTS,
    run: () => Promise.resolve(text),
  };
}
