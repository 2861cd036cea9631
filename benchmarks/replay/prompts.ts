import { turnOfThinkStep } from '../../actors/loop/step-names.js';
import type { ModelRequest } from '../../actors/model/model.js';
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
  let seen: ModelRequest | undefined;
  const reply = (request: ModelRequest): Promise<never> => {
    seen = request;
    return Promise.reject(new OffJournal('The request is known.'));
  };
  try {
    await playBack(backend, agent, { step, reply });
  } catch (error) {
    if (!(error instanceof OffJournal)) throw error;
  }
  return seen;
}
