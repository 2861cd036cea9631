import { z } from 'zod';
import type { CallRecord, TurnRecord } from '../../protocol/team.js';
import type { View } from './view.js';
import { fieldsOf, tryParse } from '../model/json.js';
import { clip } from '../text/clip.js';
import { defineTool, ToolError, type Tool } from '../tools/tool.js';
import { specOf } from '../tools/toolbox.js';

const MAX_ARGUMENT_CHARS = 100;

export const RECALL_TOOL = 'recall_result';

const RECALL = {
  name: RECALL_TOOL,
  description: 'Get an earlier tool result again, whole, after it was compacted or shortened.',
  input: z.object({
    call: z.string().optional().describe("The call's id. Leave it out to list the calls"),
    offset: z.int().nonnegative().default(0).describe('Characters to skip'),
  }),
};

export const RECALL_SPEC = specOf(RECALL);

export function howToRecall(callId: string, shownChars: number): string {
  return `${RECALL_TOOL} ${JSON.stringify({ call: callId, offset: shownChars })} gives the rest.`;
}

/** Enough of a call for the model to know whether it wants the result again. */
export function describeCall({ id, tool, ...call }: CallRecord): Record<string, string> {
  return { call: id, tool, arguments: clip(call.arguments, MAX_ARGUMENT_CHARS) };
}

export function recallTool(view: View): Tool {
  return defineTool({
    ...RECALL,
    effect: 'read',

    run({ call, offset }): Promise<string> {
      const text = call ? view.call(call)?.result : listCalls(view);
      if (text !== undefined) return Promise.resolve(text.slice(offset));
      return Promise.reject(new ToolError('No call has that id. Leave out `call` to list them.'));
    },
  });
}

/** A recalled result under the call that first brought it, so that a fact names its true source. */
export function withOriginalCalls(view: View, turn: TurnRecord): TurnRecord {
  const originalOf = (call: CallRecord): CallRecord => {
    if (call.tool !== RECALL_TOOL) return call;
    const original = view.call(String(fieldsOf(tryParse(call.arguments)).call));
    return original?.result.endsWith(call.result) ? { ...original, result: call.result } : call;
  };
  return { ...turn, calls: turn.calls.map(originalOf) };
}

function listCalls(view: View): string {
  const gone = view.history.flatMap(({ calls }) => calls).filter(({ id }) => !view.holdsWhole(id));
  const lines = gone.map((call) => JSON.stringify(describeCall(call)));
  return lines.join('\n') || 'Every result is still in view.';
}
