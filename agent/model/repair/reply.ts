// Models and servers get replies wrong in many ways: calls written as text, broken arguments,
// reasoning in the content. This folder repairs what it can, and names the flaw otherwise.
import type { RawReply } from '../apis/api.js';
import type { AssistantMessage, Flaw, ModelReply, ModelRequest } from '../model.js';
import { repairCalls } from './calls.js';
import { FINAL_ANSWER, findWrittenCalls } from './written-calls.js';

const CUT_OFF = /length|max_(output_)?tokens|context_window/i;
const MALFORMED_CALL = /malformed/i;
const CALLED = /tool_call|function_call|tool_use/i;

function flawOf(text: string, finish: string): Flaw | undefined {
  // A reply that ends for a call, and holds none, has lost it. What it says is only the preamble.
  const hasLostCall = CALLED.test(finish) && !FINAL_ANSWER.test(text);
  if (hasLostCall || MALFORMED_CALL.test(finish)) return 'unreadable-call';
  if (text.trim() === '') return 'empty';
  return CUT_OFF.test(finish) ? 'cut-off' : undefined;
}

/** What follows a call is made up, as when a model answers without waiting for the result. */
function withoutEnd(text: string, end: string): string {
  return text.slice(0, text.lastIndexOf(end)).trim();
}

/** Turns what a model said into a reply that can be acted on, stored and sent back. */
export function repairReply(
  { text, calls, finish, extra }: RawReply,
  request: ModelRequest,
  { keepsWritten = false } = {},
): Omit<ModelReply, 'usage'> {
  const callable = request.toolChoice === 'none' ? [] : (request.tools ?? []);
  const written = calls.length > 0 ? undefined : findWrittenCalls(text, callable);
  const found = written === 'unreadable' ? undefined : written;
  const message: AssistantMessage = {
    role: 'assistant',
    text: found?.prose ?? text,
    calls: repairCalls(found?.calls ?? calls, request, CUT_OFF.test(finish)),
    ...(extra !== undefined && { extra }),
    ...(found && keepsWritten && { written: withoutEnd(text, found.rest) }),
  };
  if (message.calls.length > 0) return { message };
  const flaw = written === 'unreadable' ? 'unreadable-call' : flawOf(message.text, finish);
  return flaw ? { message, flaw } : { message };
}
