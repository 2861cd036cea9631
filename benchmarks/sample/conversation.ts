import { z } from 'zod';
import { NOTE_START } from '../../agent/loop/marker.js';
import { solve, type Call, type Script } from './solutions.js';

const Parts = z.array(z.object({ text: z.string().default('') }));
const Content = z.union([
  z.string(),
  Parts.transform((parts) => parts.map((part) => part.text).join('')),
]);
const NamedFunction = z.object({ function: z.object({ name: z.string() }) });

const Message = z.object({
  role: z.string(),
  content: Content.nullish(),
  tool_calls: z.array(NamedFunction.extend({ id: z.string() })).nullish(),
  tool_call_id: z.string().optional(),
});

export const ChatRequest = z.object({
  model: z.string(),
  messages: z.array(Message),
  tools: z.array(NamedFunction).nullish(),
  tool_choice: z.unknown().optional(),
  stream: z.literal(false, 'The scripted model does not stream.').nullish(),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

export interface Reply {
  role: 'assistant';
  content: string | null;
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
}

/** The names of the tools that may be called. */
export function callableIn({ tools, tool_choice }: ChatRequest): string[] {
  return tool_choice === 'none' ? [] : (tools ?? []).map((tool) => tool.function.name);
}

/** Plays the script from its start over the results so far, so the server needs no memory. */
export function nextReply(script: Script, file: string, chat: ChatRequest): Reply {
  const { messages } = chat;
  const offered = callableIn(chat);
  const turns = messages.flatMap(({ tool_calls }) => (tool_calls?.length ? [tool_calls] : []));
  const results = new Map(
    messages.map(({ tool_call_id, content }) => [tool_call_id, content?.split(NOTE_START)[0]]),
  );

  // The first turn chose the way, and it holds even when a last request forbids tools.
  const firstTools = turns[0]?.map((call) => call.function.name) ?? offered;
  const steps = solve(script, file, firstTools.includes('run_python'));
  let step = steps.next();
  try {
    for (const calls of turns) {
      if (!step.done) step = steps.next(calls.map((call) => results.get(call.id) ?? ''));
    }
  } catch {
    return cannotTell("a tool's result was not the table or record that I expected");
  }

  if (step.done) {
    if (!step.value) return cannotTell("the tools' results do not hold the answer");
    return says(`I worked this out from ${file}.`, step.value);
  }
  const lacking = step.value.find((call) => !offered.includes(call.name));
  if (lacking) return cannotTell(`I need ${lacking.name}, which is not offered`);
  return callsTools(step.value, turns.length);
}

function callsTools(calls: Call[], turn: number): Reply {
  return {
    role: 'assistant',
    content: null,
    tool_calls: calls.map(({ name, input }, index) => ({
      id: `call_${turn}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    })),
  };
}

function cannotTell(reason: string): Reply {
  return says(`I cannot tell: ${reason}.`, 'cannot tell');
}

function says(remark: string, answer: string): Reply {
  return { role: 'assistant', content: `${remark}\nFINAL ANSWER: ${answer}` };
}
