import type { ActorRef } from '../protocol/contract.js';
import type { Outcome } from '../protocol/envelope.js';
import { AskFailed } from './errors.js';

/** The checked reply that an outcome holds. Throws `AskFailed` if it holds none. */
export function replyIn<Output>(outcome: Outcome, from: ActorRef<unknown, Output>): Output {
  if (outcome.kind === 'replied') return from.contract.replies.parse(outcome.value);
  throw new AskFailed(outcome.kind === 'failed' ? outcome.cause : 'The message was cancelled');
}
