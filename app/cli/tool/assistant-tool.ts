import type { ContextWithMemory } from '../../../actors/memory/tools/binding.js';
import { checkCall, runChecked } from '../../../actors/skills/gate.js';
import { ToolError, type Tool } from '../../../agent/tools/tool.js';
import type { JobContext } from '../../../protocol/job-context.js';
import { assistantSettings } from '../../host/assistant/settings.js';
import { ASSISTANT_TOOL_NAMES, toolLoader } from '../../host/assistant/tools.js';
import { toolNamed } from '../../services/agents/tool-names.js';
import { DEFAULT_USER } from '../../services/assistant/assistant.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';

const NEEDS_A_RUN =
  'This tool works only within a conversation. Use `lilith ask` or `lilith chat`.';
const NO_ACTOR = '';

/** One of the assistant's tools, with no agent. That the user typed the call is its approval. */
export async function assistantTool(
  written: string,
  folder: string,
): Promise<{ tool: Tool; user: UserSettings } | undefined> {
  const name = toolNamed(written);
  if (name === undefined || !ASSISTANT_TOOL_NAMES.includes(name)) return undefined;
  const user = await loadSettings();
  await user.home.make();
  const settings = await assistantSettings(user);
  const { machine, secrets } = settings;
  const [found] = await toolLoader(settings)([name]);
  if (!found) return undefined;

  const job = contextIn(folder);
  const tool: Tool = {
    ...found,
    async run(input, context): Promise<string> {
      const bounds = { job, home: machine.home };
      const { resolvePath, approved } = await checkCall(found, input, bounds, secrets);
      const full = { ...context, ...withoutActors(), job, resolvePath, approved };
      return runChecked(found, input, full, secrets);
    },
  };
  return { tool, user };
}

function contextIn(folder: string): JobContext {
  return {
    folder,
    user: DEFAULT_USER,
    origin: { kind: 'tool', id: crypto.randomUUID() },
    unapproved: 'deny',
    catalogue: '',
    approvals: NO_ACTOR,
    memory: NO_ACTOR,
    organiser: NO_ACTOR,
  };
}

function withoutActors(): Pick<ContextWithMemory, 'actor' | 'memory'> {
  const refuse = (): never => {
    throw new ToolError(NEEDS_A_RUN);
  };
  const allow = (): Promise<boolean> => Promise.resolve(true);
  return {
    actor: { self: NO_ACTOR, ask: refuse, query: refuse, step: refuse },
    memory: {
      mode: 'on',
      memoryFor: refuse,
      said: () => [],
      hasReadToolOutput: () => false,
      isAllowed: allow,
      consent: allow,
    },
  };
}
