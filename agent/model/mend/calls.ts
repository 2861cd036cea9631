import { randomUUID } from 'node:crypto';
import { fieldsOf, isFields, stringOf, type Fields } from '../json.js';
import type { Message, ModelRequest, ToolCall } from '../model.js';
import { addedFields, extraOf } from './added-fields.js';
import { isBlank, NO_ARGUMENTS, readArguments } from './arguments.js';
import { findTool, safeName } from './names.js';

export const MAX_CALLS = 128;

export const ARGUMENT_FIELDS = [
  'arguments',
  'parameters',
  'args',
  'params',
  'input',
  'action_input',
];
const KNOWN_FIELDS = new Set(['id', 'index', 'type', 'function', 'name', ...ARGUMENT_FIELDS]);

const PROBLEMS = {
  cutOff: 'This call was cut off by the output limit and did not run. Send a shorter one.',
  unreadable:
    'This call did not run: its arguments were cut off or are not a JSON object. Send it again.',
  unnamed: 'This call did not run: it names no tool.',
  tooMany: `This call and any after it did not run: a reply may hold ${MAX_CALLS} calls.`,
};

/** A call whose id is still as the provider gave it. */
type Draft = Omit<ToolCall, 'id'> & { id?: unknown };

export function argumentsIn(call: Fields): unknown {
  return ARGUMENT_FIELDS.map((field) => call[field]).find((value) => value !== undefined);
}

function draftsOf(call: Fields, request: ModelRequest, endsCutReply: boolean): Draft[] {
  const inner = isFields(call.function) ? call.function : call;
  const written = stringOf(inner.name) || stringOf(call.name) || stringOf(call.function);
  const name = findTool(written, request.tools ?? [])?.name ?? safeName(written);
  const innerAdded = addedFields(fieldsOf(call.function), KNOWN_FIELDS);
  const head = {
    id: call.id,
    name,
    ...extraOf(addedFields(call, KNOWN_FIELDS), { function: innerAdded }),
  };

  const raw = argumentsIn(inner) ?? argumentsIn(call);
  const objects = endsCutReply && isBlank(raw) ? undefined : readArguments(raw);
  if (!written) return [{ ...head, arguments: NO_ARGUMENTS, problem: PROBLEMS.unnamed }];
  if (!objects) {
    const problem = endsCutReply ? PROBLEMS.cutOff : PROBLEMS.unreadable;
    return [{ ...head, arguments: NO_ARGUMENTS, problem }];
  }
  return objects.map((text, index) => ({ arguments: text, ...(index === 0 ? head : { name }) }));
}

function idsIn(messages: readonly Message[]): Set<string> {
  const ids = new Set<string>();
  for (const message of messages) {
    if (message.role === 'assistant') for (const call of message.calls) ids.add(call.id);
  }
  return ids;
}

function claimId(given: unknown, taken: Set<string>): string {
  let id = typeof given === 'number' ? String(given) : stringOf(given);
  // Nine letters and digits are the only form that Mistral takes.
  while (!/^[!-~]+$/.test(id) || taken.has(id)) id = `c${randomUUID().slice(0, 8)}`;
  taken.add(id);
  return id;
}

/** Turns calls of any shape into ones that can run, or be answered, and then be sent back. */
export function mendCalls(calls: Fields[], request: ModelRequest, wasCut: boolean): ToolCall[] {
  if (calls.length === 0) return [];
  const drafts = calls
    .slice(0, MAX_CALLS + 1)
    .flatMap((call, index) => draftsOf(call, request, wasCut && index === calls.length - 1))
    .slice(0, MAX_CALLS + 1);
  const surplus = drafts[MAX_CALLS];
  if (surplus) Object.assign(surplus, { arguments: NO_ARGUMENTS, problem: PROBLEMS.tooMany });

  const taken = idsIn(request.messages);
  return drafts.map((draft) => Object.assign(draft, { id: claimId(draft.id, taken) }));
}
