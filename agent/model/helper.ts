// The one policy for a helper's model: one that an agent can do without, such as the supervisor's,
// the compactor's, or the one that learns from a turn. Its failure is a value for the caller to
// report as a warning. (An agent's own model is different: its outage suspends the task.)
import { ContextOverflowError, isModelFailure } from './errors.js';
import type { Message, Model, ModelReply, ModelRequest } from './model.js';

export const URGENT_TIMEOUT_SECONDS = 60;

export interface HelperRequest extends ModelRequest {
  /** For the whole call, retries included. Default: 60 if it is urgent, and otherwise no limit. */
  timeoutSeconds?: number;
  /** Gives a shorter prompt after one that overflowed, or undefined to give up. */
  shorten?: () => readonly Message[] | undefined;
}

/** A reply, whose usage the caller must count, or why there is none. Journals hold both shapes. */
export type HelperReply = ModelReply | { trouble: string };

/** Asks the cheap tier while a person waits, as memory does before each reply. */
export function askCheapUrgently(
  model: Model,
  messages: Message[],
  signal: AbortSignal,
): Promise<HelperReply> {
  return askHelper(model, { tier: 'cheap', messages, isUrgent: true }, signal);
}

/** For a caller that reports every kind of failure in one `catch`. */
export function replyOrThrow(reply: HelperReply): ModelReply {
  if ('trouble' in reply) throw new Error(reply.trouble);
  return reply;
}

/** Throws only if `signal` is aborted, or for a fault that is not the model's. */
export async function askHelper(
  model: Model,
  { timeoutSeconds, shorten, ...request }: HelperRequest,
  signal: AbortSignal,
): Promise<HelperReply> {
  const seconds = timeoutSeconds ?? (request.isUrgent ? URGENT_TIMEOUT_SECONDS : undefined);
  const deadline = seconds === undefined ? undefined : AbortSignal.timeout(seconds * 1000);
  const either = deadline ? AbortSignal.any([signal, deadline]) : signal;
  for (let { messages } = request; ;) {
    try {
      return await model.reply({ ...request, messages }, either);
    } catch (error) {
      signal.throwIfAborted();
      if (deadline?.aborted) {
        return { trouble: `The ${request.tier} tier gave no reply in ${seconds} s.` };
      }
      if (!isModelFailure(error)) throw error;
      const shorter = error instanceof ContextOverflowError ? shorten?.() : undefined;
      if (!shorter) return { trouble: error.message };
      messages = shorter;
    }
  }
}
