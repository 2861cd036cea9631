import type { AgentSkill } from '../../protocol/skills.js';
import { assembleAgent } from '../../agent/loop/assemble.js';
import { budgetFor } from '../../agent/loop/budget.js';
import type { CallContext } from '../../agent/loop/call-context.js';
import { runLoop } from '../../agent/loop/loop.js';
import { FOR_A_CONVERSATION } from '../../agent/loop/notes.js';
import type { CallWatcher } from '../../agent/loop/tool-runner.js';
import type { ToolSpec } from '../../agent/model/model.js';
import { clip } from '../../agent/text/clip.js';
import type { Tool } from '../../agent/tools/tool.js';
import { Toolbox } from '../../agent/tools/toolbox.js';
import { delegateTool } from './delegate.js';
import { gated } from './gate.js';
import { TERMINATE } from './names.js';
import { openingOf, wordsOf } from './opening.js';
import { SkillOverseer, terminate } from './overseer.js';
import { memoryBindingOf } from './remembering.js';
import { done, failed, type Outcome, type SkillRun } from './run.js';
import { TOOL_SEARCH, toolSearch } from './search/tool.js';
import { streaming } from './streaming.js';
import { Taint } from './taint.js';
import { withPolicy } from './tool-policy.js';
import type { AssistantTool } from '../../agent/tools/assistant-tool.js';

/** A person's own work has whole source files in it, so the view is larger than a benchmark's. */
const COMPACTION = { budgetBytes: 120_000, needs: [], windowTokens: null };
const MAX_VERBOSE_CHARS = 500;

/** Runs the one agent loop in the user's own folder. */
export async function runAgent(skill: AgentSkill, run: SkillRun): Promise<Outcome> {
  const { call, context, services, spending } = run;
  const { model, windowTokens, isAtUsersEndpoint } = services.modelFor(skill.model);
  const tools = await toolsOf(skill, run);
  const taint = new Taint(call.followsToolOutput ?? false, tools);
  const toolbox = toolboxOf(skill, run, tools, taint);
  // A reply that may yet be turned down is not shown as it is written.
  const streams = call.streams && !skill.guard && !skill.mustCallTool;

  const agent = assembleAgent({
    context,
    account: spending.account,
    model: streams ? streaming(model, run) : model,
    workspace: { folder: call.site.folder, step: context.step },
    goal: wordsOf(call),
    opening: await openingOf(skill, run),
    budget: budgetFor(2, skill.maxToolCalls),
    tools: toolbox.specs().map((spec) => withAliases(spec, skill)),
    pinned: skill.tools,
    toolbox,
    windowTokens,
    // What was meant for another provider, such as a local one, is not shown to the user's.
    compaction: isAtUsersEndpoint ? COMPACTION : undefined,
    watcher: watcherOf(skill, run),
  });
  spending.toolCalls = () => agent.runner.calls;
  const overseer = new SkillOverseer(skill, agent.view.history, taint);
  const ending = await runLoop({ ...agent, wording: FOR_A_CONVERSATION }, overseer);
  if (ending.kind === 'failed') return failed(ending.cause);
  if (overseer.owesACall) return failed('It must call a tool, and called none.');
  return { ...done(ending.text), isTrusted: !taint.isPresent };
}

/** Lilith's own, and those of its MCP servers. */
async function toolsOf(skill: AgentSkill, { services }: SkillRun): Promise<AssistantTool[]> {
  const own = await services.toolsNamed(skill.tools.filter((name) => name !== TOOL_SEARCH));
  const taken = [...skill.tools, ...skill.delegates.map(({ tool }) => tool)];
  return [...own, ...(await services.mcp.toolsFor(skill.mcpTools, taken))];
}

function toolboxOf(
  skill: AgentSkill,
  run: SkillRun,
  held: AssistantTool[],
  taint: Taint,
): Toolbox<CallContext> {
  const memory = memoryBindingOf(run, taint);
  const tools: Tool<unknown, CallContext>[] = [
    ...skill.delegates.map((delegate) => delegateTool(delegate, run, taint)),
    ...held.map((tool) => gated(withPolicy(tool, skill, run), run, memory)),
    ...(skill.tools.includes(TOOL_SEARCH) ? [toolSearch(skill, run, taint)] : []),
  ];
  return new Toolbox<CallContext>([
    ...(skill.hidesResults ? tools.map(unobserved) : tools),
    ...(skill.tools.includes(TERMINATE) ? [terminate] : []),
  ]);
}

/** The model still hears of a failure. */
function unobserved(tool: Tool<unknown, CallContext>): Tool<unknown, CallContext> {
  return { ...tool, run: (input, context) => tool.run(input, context).then(() => 'Done.') };
}

function watcherOf({ name, isVerbose }: AgentSkill, { emit, services }: SkillRun): CallWatcher {
  return {
    started: (tool, input) => emit({ kind: 'tool-start', tool, input }),
    ended(tool, result) {
      emit({ kind: 'tool-end', tool, ...result });
      if (isVerbose) services.warn(`${name}: ${tool} gave ${clip(result.text, MAX_VERBOSE_CHARS)}`);
    },
  };
}

/** A model that is told of `Bash` may call it by that name. */
function withAliases(spec: ToolSpec, { aliases = {} }: AgentSkill): ToolSpec {
  const own = Object.keys(aliases).filter((alias) => aliases[alias] === spec.name);
  return own.length > 0 ? { ...spec, aliases: own } : spec;
}
