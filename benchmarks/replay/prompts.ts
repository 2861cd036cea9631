import { MARKER_RULE } from '../../agent/loop/marker.js';
import type { ModelStep } from '../../agent/loop/model-caller.js';
import { turnOfThinkStep } from '../../agent/loop/step-names.js';
import type { Message, ModelRequest } from '../../agent/model/model.js';
import type { Address } from '../../protocol/address.js';
import type { Backend } from '../../runtime/backend.js';
import { OffJournal, playBack } from './playback.js';

/**
 * The request of a task's or a sub-agent's model call, such as `turn-3/think`, answered or still
 * awaited. Undefined if the journal does not lead to that call.
 */
export async function promptOf(
  backend: Backend,
  agent: Address,
  step: string,
): Promise<ModelRequest | undefined> {
  if (turnOfThinkStep(step) === undefined) return undefined;
  const modelStep = await modelStepAt(backend, agent, step);
  const sentNotes = modelStep && new Map([[step, modelStep.isKept ? modelStep.note : undefined]]);
  let seen: ModelRequest | undefined;
  const reply = (request: ModelRequest): Promise<never> => {
    seen = request;
    return Promise.reject(new OffJournal('The request is known.'));
  };
  try {
    await playBack(backend, agent, { step, reply, sentNotes });
  } catch (error) {
    if (!(error instanceof OffJournal)) throw error;
  }
  return seen && modelStep && !modelStep.isKept ? asSentOnce(seen, modelStep) : seen;
}

async function modelStepAt(
  { journal }: Backend,
  agent: Address,
  step: string,
): Promise<ModelStep | undefined> {
  await journal.catchUp(agent);
  for (const record of journal.local.history(agent)) {
    if (record.type === 'step' && record.name === step) return record.value as ModelStep;
  }
  return undefined;
}

/** In an older journal, a note was a last message of its own, and the fail-safe had no tools. */
function asSentOnce({ toolChoice, ...request }: ModelRequest, { note }: ModelStep): ModelRequest {
  const messages = request.messages.map((message): Message =>
    message.role === 'system'
      ? { ...message, text: message.text.replace(MARKER_RULE, '') }
      : message,
  );
  if (note !== undefined) messages.push({ role: 'user', text: note });
  return { ...request, messages, tools: toolChoice ? undefined : request.tools };
}
