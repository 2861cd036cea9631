import type { ActorContext } from '../../runtime/actor.js';
import { Compaction, type CompactionSettings } from './compaction.js';
import { howToRecall, recallTool } from './recall.js';
import type { Message, Model, ToolSpec } from '../model/model.js';
import { askFromTool } from './ask-actor.js';
import type { Toolbox } from '../tools/toolbox.js';
import { Workspace } from '../tools/workspace.js';
import type { OpenWorkspace, DurableWorkspace, WorkspaceStep } from './workspaces/workspaces.js';
import type { Account } from './account.js';
import type { Budget } from './budget.js';
import type { CallContext } from './call-context.js';
import { LoopGuards } from './guards.js';
import type { Agent } from './loop.js';
import { offerOf } from './more-tools.js';
import { wireBytes } from './size.js';
import { Thinker, type SentNotes } from './thinker.js';
import { ToolRunner, type CallWatcher } from './tool-runner.js';
import { View } from './view.js';

/** What a thread gives every actor that runs an agent. */
export interface AgentServices {
  model: Model;
  toolbox: Toolbox;
  openWorkspace: OpenWorkspace;
  sentNotes?: SentNotes;
}

interface AgentParts {
  context: ActorContext;
  model: Model;
  workspace: Pick<DurableWorkspace, 'folder' | 'limit' | 'step'>;
  account: Account;
  goal: string;
  /** Ends with a user's message. */
  opening: Message[];
  budget: Budget;
  /** The tools to offer. `toolbox` runs these, and no other. */
  tools: readonly ToolSpec[];
  /** The tools to keep in the request, where there are too many for one. */
  pinned?: readonly string[];
  toolbox: Toolbox<CallContext>;
  windowTokens: number | null;
  compaction?: CompactionSettings;
  /** Goes around every model call and tool call, as a deadline does. */
  around?: (step: WorkspaceStep) => WorkspaceStep;
  watcher?: CallWatcher;
  /** Whether every task of a run has these instructions. */
  sharesInstructions?: boolean;
  sentNotes?: SentNotes;
}

const toolBytes = new WeakMap<readonly ToolSpec[], number>();

/** Every kind of agent is this one, with other parts. */
export function assembleAgent(parts: AgentParts): Agent & { compaction?: Compaction } {
  const { context, model, workspace, account, goal, budget, sentNotes } = parts;
  const { specs: tools, finder, resolve } = offerOf(parts.tools, parts.pinned);
  const { around = (step) => step } = parts;
  if (tools.length > 0 && !toolBytes.has(tools)) toolBytes.set(tools, wireBytes(tools));

  const view = new View(parts.opening, {
    windowTokens: parts.windowTokens,
    toolBytes: toolBytes.get(tools),
    howToSeeMore: parts.compaction && howToRecall,
  });
  const compaction =
    parts.compaction && new Compaction({ context, account, view, goal, ...parts.compaction });
  const own = parts.toolbox.only(parts.tools.map(({ name }) => name));
  const offered = finder ? own.with(finder) : own;
  const thinker = new Thinker({
    step: around(context.step),
    model,
    account,
    keeper: compaction,
    sharesInstructions: parts.sharesInstructions,
    sentNotes,
  });
  const runner = new ToolRunner({
    step: around(workspace.step),
    paymentStep: context.step,
    askFor: (stepName) => askFromTool(context, stepName),
    toolbox: compaction ? offered.with(recallTool(view)) : offered,
    workspace: new Workspace(workspace.folder, workspace.limit),
    guards: new LoopGuards((callId) => view.holdsWhole(callId)),
    maxCalls: budget.maxToolCalls,
    model,
    account,
    watcher: parts.watcher,
  });
  return { goal, budget, tools, resolve, view, thinker, runner, account, compaction };
}
