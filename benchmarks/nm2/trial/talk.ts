import { z } from 'zod';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import type { Account } from '../../../agent/loop/account.js';
import { runAgent } from '../../../agent/loop/index.js';
import type { Monitor } from '../../../agent/loop/loop.js';
import { withMaxToolCalls, type AgentSpec, type Budget } from '../../../agent/loop/spec.js';
import type { CallContext } from '../../../agent/loop/call-context.js';
import type { OpenProfile } from '../../../agent/loop/profile.js';
import { besides, idsOf } from '../../../actors/memory/conversation/in-view.js';
import {
  memoryForTurn,
  type AskCheap,
  type TurnMemory,
  type UserTurn,
} from '../../../actors/memory/conversation/index.js';
import { showMemories, type MemoryItem } from '../../../actors/memory/conversation/recall.js';
import { MEMORY_TOOL_NAMES, memoryTools } from '../../../actors/memory/tools/index.js';
import type { Message, Model, ToolSpec } from '../../../agent/model/model.js';
import type { Tool } from '../../../agent/tools/tool.js';
import { specOf, Toolbox } from '../../../agent/tools/toolbox.js';
import type { DurableWorkspace } from '../../../agent/loop/workspaces/workspaces.js';
import type { ActorContext } from '../../../runtime/actor.js';
import type { TrialAssignment } from '../../../protocol/scenario.js';
import type { Row } from '../rows.js';
import type { Scenario } from '../scenario/schema.js';
import { notesTool } from '../scenario/notes.js';
import type { TrialStore } from './store.js';

const BUDGET: Budget = { maxToolCalls: 12, warnAt: 8 };

/** What the conversations of one trial share. */
export interface Stage extends Pick<TrialAssignment, 'arm' | 'isOutside'> {
  context: ActorContext;
  scenario: Scenario;
  profile: OpenProfile;
  workspace: DurableWorkspace;
  account: Account;
  store: TrialStore;
  /** One call to the cheap tier, as the turn with this name. */
  askCheap(turn: string): AskCheap;
}

type Exchange = Pick<Row, 'reply' | 'error' | 'tool_calls' | 'memory' | 'seconds'> & {
  failSafe: boolean;
};

/** A user's message with the memories that it brought into view, and all that followed it. */
interface Round {
  memories: MemoryItem[];
  text: string;
  rest: Message[];
}

/** The assistant's side of one conversation, which starts with an empty context. */
export class Talk {
  private readonly rounds: Round[] = [];
  private readonly said: UserTurn[] = [];
  private hasReadToolOutput = false;
  private readonly toolbox: Toolbox<CallContext>;
  private readonly tools: ToolSpec[];

  constructor(
    private readonly stage: Stage,
    private readonly user: string,
    private readonly model: Model,
  ) {
    const { profile, scenario, store, workspace } = stage;
    const scripted = (scenario.tools ?? []).map(scriptedTool);
    const ofMemory = memoryTools({
      mode: stage.arm,
      memoryFor: (stepName) => store.memoryOf(user, stepName),
      said: () => this.said,
      hasReadToolOutput: () => this.hasReadToolOutput,
      consent: ({ action }) => Promise.resolve(scenario.consent?.includes(action) ?? false),
    });
    this.toolbox = new Toolbox([notesTool(workspace.folder, user), ...ofMemory, ...scripted]);
    this.tools = [...profile.tools, ...scripted.map(specOf)];
  }

  async hear(turn: UserTurn): Promise<Exchange> {
    const { stage, rounds } = this;
    const { account, profile } = stage;
    const msBefore = account.ms;
    this.said.push(turn);
    const memory = stage.isOutside ? undefined : await this.consultMemory(turn);

    const inView = rounds.flatMap(({ memories }) => memories);
    const outdated = await stage.store.outdated(this.user, inView);
    for (const round of rounds) round.memories = besides(round.memories, outdated);
    const memories = besides(memory?.items ?? [], idsOf(besides(inView, outdated)));
    const round: Round = { memories, text: turn.text, rest: [] };
    rounds.push(round);

    const spec: AgentSpec = {
      instructions: profile.instructions,
      style: 'conversation',
      tools: this.tools,
      budget: withMaxToolCalls(BUDGET, profile.maxToolCalls),
      windowTokens: profile.contextWindowTokens,
    };
    const messages = rounds.flatMap(messagesOf);
    const { model, toolbox, monitor } = this;
    const environment = { ...stage, model, toolbox, monitor };
    const ending = await runAgent(spec, { goal: turn.text, messages }, environment);
    const { view } = ending;

    const reply = ending.kind === 'replied' ? ending.text : null;
    round.rest = view.messages().slice(1 + messages.length);
    round.rest.push({ role: 'assistant', text: reply ?? '', calls: [] });
    return {
      reply,
      ...(ending.kind === 'failed' && { error: ending.cause }),
      tool_calls: view.history
        .flatMap(({ calls }) => calls)
        .map((call) => ({ name: call.tool, arguments: call.arguments, result: call.result })),
      memory: memory?.report ?? null,
      seconds: (account.ms - msBefore) / 1000,
      failSafe: ending.failSafe,
    };
  }

  private async consultMemory(turn: UserTurn): Promise<TurnMemory> {
    const { context, account, store, arm } = this.stage;
    const [started, msBefore] = [performance.now(), account.ms];
    const { report, ...recalled } = await memoryForTurn(turn, {
      mode: arm,
      memory: store.memoryOf(this.user, 'memory'),
      ask: this.stage.askCheap('learn'),
    });
    // The account has the cheap tier's time already. A replay would measure only itself.
    const ms = Math.max(0, Math.round(performance.now() - started) - (account.ms - msBefore));
    const timed = await context.step('memory-report', 'read', () => ({ report, ms }));
    account.ms += timed.ms;
    if (report.learn?.problem) account.warn(`Nothing was learned. ${report.learn.problem}`);
    return { ...recalled, report: timed.report };
  }

  private readonly monitor: Monitor = {
    accepts: () => true,
    review: (_turn, _results, { view }) => {
      const calls = view.history.at(-1)?.calls ?? [];
      this.hasReadToolOutput ||= calls.some(({ tool }) => !MEMORY_TOOL_NAMES.includes(tool));
      return Promise.resolve(false);
    },
  };
}

function messagesOf({ memories, text, rest }: Round): Message[] {
  const block = showMemories(memories);
  return [{ role: 'user', text: block ? `${block}\n\n${text}` : text }, ...rest];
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
