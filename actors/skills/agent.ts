import type { AgentSkill, SkillCall, SkillResult } from '../../protocol/skills.js';
import { Account } from '../loop/account.js';
import { NO_CAP } from '../loop/allowance.js';
import { assembleAgent } from '../loop/assemble.js';
import { budgetFor } from '../loop/budget.js';
import type { CallContext } from '../loop/call-context.js';
import { runLoop } from '../loop/loop.js';
import { FOR_A_CONVERSATION } from '../loop/notes.js';
import type { Message, Model } from '../model/model.js';
import { Toolbox } from '../tools/toolbox.js';
import { delegateTool } from './delegate.js';
import { gated } from './gate.js';
import { holdsOutsideText, memoryBindingOf } from './remembering.js';
import type { SkillRun } from './run.js';
import { TOOL_SEARCH, toolSearch } from './search/tool.js';
import type { AssistantTool } from './tool.js';

/** A person's own work has whole source files in it, so the view is larger than a benchmark's. */
const COMPACTION = { budgetBytes: 120_000, needs: [], windowTokens: null };

/** Runs the one agent loop in the user's own folder. */
export async function runAgent(skill: AgentSkill, run: SkillRun): Promise<SkillResult> {
  const { call, context, services, emit } = run;
  const { model, windowTokens } = services.modelFor(skill.model);
  const hasReadToolOutput = (): boolean =>
    (call.followsToolOutput ?? false) || holdsOutsideText(agent.view.history, own);
  const own = await services.toolsNamed(skill.tools.filter((name) => name !== TOOL_SEARCH));
  const toolbox = await toolboxOf(skill, run, own, hasReadToolOutput);

  const account = new Account(NO_CAP);
  const agent = assembleAgent({
    context,
    account,
    model: call.streams ? streaming(model, run) : model,
    workplace: { folder: call.site.folder, step: context.step },
    goal: call.task,
    opening: openingOf(skill, call),
    budget: budgetFor(2, skill.maxToolCalls),
    tools: toolbox.specs(),
    toolbox,
    windowTokens,
    compaction: COMPACTION,
    watcher: {
      started: (tool, input) => emit({ kind: 'tool-start', tool, input }),
      ended: (tool, result) => emit({ kind: 'tool-end', tool, ...result }),
    },
  });
  const ending = await runLoop({ ...agent, wording: FOR_A_CONVERSATION });
  const isDone = ending.kind === 'replied';
  return {
    ...account.effort(agent.runner.calls),
    isDone,
    text: isDone ? ending.text : ending.cause,
  };
}

async function toolboxOf(
  skill: AgentSkill,
  run: SkillRun,
  own: AssistantTool[],
  hasReadToolOutput: () => boolean,
): Promise<Toolbox<CallContext>> {
  const memory = memoryBindingOf(run, hasReadToolOutput);
  const taken = [...skill.tools, ...skill.delegates.map(({ tool }) => tool)];
  const borrowed = await run.services.mcp.toolsFor(skill.mcpTools, taken);
  return new Toolbox<CallContext>([
    ...skill.delegates.map((delegate) => delegateTool(delegate, run, hasReadToolOutput)),
    ...[...own, ...borrowed].map((tool) => gated(tool, run, memory)),
    ...(skill.tools.includes(TOOL_SEARCH) ? [toolSearch(skill, run)] : []),
  ]);
}

function openingOf({ instructions }: AgentSkill, { history = [], task }: SkillCall): Message[] {
  const earlier = history.flatMap(({ user, assistant }): Message[] => [
    { role: 'user', text: user },
    { role: 'assistant', text: assistant, calls: [] },
  ]);
  return [{ role: 'system', text: instructions }, ...earlier, { role: 'user', text: task }];
}

function streaming(model: Model, { emit }: SkillRun): Model {
  const listener = {
    onText: (text: string) => emit({ kind: 'text', text }),
    onTakeBack: () => emit({ kind: 'take-back' }),
  };
  return { ...model, reply: (request, signal) => model.reply({ ...request, ...listener }, signal) };
}
