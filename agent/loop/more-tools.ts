import { z } from 'zod';
import { isFields, tryParse } from '../model/json.js';
import type { ToolCall, ToolSpec } from '../model/model.js';
import { defineTool, ToolError, type Tool } from '../tools/tool.js';
import { specOf } from '../tools/toolbox.js';

/** OpenAI takes 128 tools, and `recall_result` may need the last place. */
const MAX_OFFERED = 127;
const MAX_MATCHES = 5;

const MORE_TOOLS = 'more_tools';

const Input = z.object({
  query: z.string().optional().describe('Words to search for. Leave it out to list every name'),
  name: z.string().optional().describe('The tool to call'),
  arguments: z.string().optional().describe('Its arguments, as a JSON object'),
});

/** What an agent is offered of its tools. It is the same in every request. */
export interface Offer {
  specs: readonly ToolSpec[];
  /** Finds the tools that are not among `specs`, if there are any. */
  finder?: Tool;
  /** The call that is meant, where one is made through the finder. */
  resolve: (call: ToolCall) => ToolCall;
}

/** Past the limit, the first tools and the `pinned` ones stay, and one tool stands for the rest. */
export function offerOf(tools: readonly ToolSpec[], pinned: readonly string[] = []): Offer {
  if (tools.length <= MAX_OFFERED) return { specs: tools, resolve: (call) => call };

  const isPinned = ({ name }: ToolSpec): number => Number(pinned.includes(name));
  const kept = tools.toSorted((a, b) => isPinned(b) - isPinned(a)).slice(0, MAX_OFFERED - 1);
  let name = MORE_TOOLS;
  while (tools.some((tool) => tool.name === name)) name += '_';
  const finder = finderOf(tools, { name, unlisted: tools.length - kept.length });
  return {
    // First, so that it stays when a small context has room for only some.
    specs: [specOf(finder), ...kept],
    finder,
    resolve: (call) => (call.name === name ? meantBy(call) : call),
  };
}

/** The meant call then runs as any other does, with its own effect, guards and approvals. */
function meantBy(call: ToolCall): ToolCall {
  const { name, arguments: given } = JSON.parse(call.arguments) as Record<string, unknown>;
  const args = typeof given === 'string' ? tryParse(given || '{}') : (given ?? {});
  if (typeof name !== 'string' || name === '' || !isFields(args)) return call;
  return { ...call, name, arguments: JSON.stringify(args) };
}

function finderOf(tools: readonly ToolSpec[], own: { name: string; unlisted: number }): Tool {
  return defineTool({
    name: own.name,
    description: `You have ${own.unlisted} more tools than are listed. Find one by query, then call it here by name.`,
    effect: 'read',
    input: Input,

    async run({ query, name }): Promise<string> {
      if (name) throw new ToolError('`arguments` must be a JSON object.');
      if (!query) return tools.map((tool) => tool.name).join(', ');
      const { rank } = await import('../tools/finder/rank.js');
      const named = tools.filter((tool) => tool.name === query);
      const matches = named.length > 0 ? named : rank([...tools], query).slice(0, MAX_MATCHES);
      const lines = matches.map(({ name, description, parameters }) =>
        JSON.stringify({ name, description, parameters }),
      );
      return lines.join('\n') || 'Nothing matches. Leave out `query` to list every name.';
    },
  });
}
