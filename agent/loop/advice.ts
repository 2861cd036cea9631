import type { Advice, TurnRecord } from '../../protocol/team.js';
import type { Tier } from '../../protocol/usage.js';
import type { Step } from '../../runtime/actor.js';
import { wrapEvidence } from '../text/evidence.js';
import { askHelper } from '../model/helper.js';
import type { Message, Model } from '../model/model.js';
import { bytesOf, bytesWithin, turnsWithin, wireBytes } from './size.js';
import { isUndercounted } from './truncation.js';

/** A prompt that overflows is not paid for, so it is tried again at half its size. */
const MAX_TRIES = 4;

export interface Reading {
  tier: Tier;
  windowTokens: number | null;
  turns: TurnRecord[];
  /** `shown` is the turns, wrapped, and cut to fit. */
  prompt: (shown: string) => Message[];
}

/** Has a helper's model read some turns, as one step. A model that is down is only `trouble`. */
export function readTurns(
  step: Step,
  model: Model,
  reading: Reading,
): Promise<Advice & { text: string }> {
  return step('read', 'read', async (signal) => {
    const started = performance.now();
    const response = await respond(model, reading, signal);
    return { text: '', usage: {}, ...response, ms: Math.round(performance.now() - started) };
  });
}

async function respond(
  model: Model,
  { tier, windowTokens, turns, prompt }: Reading,
  signal: AbortSignal,
): Promise<Partial<Advice & { text: string }>> {
  let shown = turnsWithin(turns, bytesWithin(windowTokens) - bytesOf(prompt('')));
  let messages = prompt(showTurns(shown));
  let tries = 1;
  const shorten = (): Message[] | undefined => {
    if (++tries > MAX_TRIES) return undefined;
    shown = turnsWithin(turns, wireBytes(shown) / 2);
    return (messages = prompt(showTurns(shown)));
  };
  const reply = await askHelper(model, { tier, messages, shorten }, signal);
  if ('trouble' in reply) return reply;
  const { message, usage } = reply;
  const isCut = isUndercounted(messages, { bytes: bytesOf(messages), usage });
  return { text: message.text, usage: { [tier]: usage }, ...(isCut && { isCut }) };
}

function showTurns(turns: TurnRecord[]): string {
  const items = turns.flatMap(({ said, calls }) => [
    ...(said === '' ? [] : [{ agent_said: said }]),
    ...calls.map(({ id, ...call }) => ({ call: id, ...call })),
  ]);
  return wrapEvidence('turns', items);
}
