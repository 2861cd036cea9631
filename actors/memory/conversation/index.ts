// Memory in a conversation: it learns facts from a user's turn, and recalls records for the prompt.
import { withoutMiddle } from '../../../agent/text/clip.js';
import { noteOn } from './forgetting.js';
import { learn, type Learner } from './learn.js';
import { recall, type Recalled, type RecallOptions } from './recall.js';
import type { LearnReport, MemoryMode, TurnReport, UserTurn } from './types.js';

export { MemoryMode, TurnReport, type AskCheap, type UserTurn } from './types.js';

const MAX_TURN_CHARS = 12_000;

interface TurnOptions extends Learner {
  mode: MemoryMode;
}

export interface TurnMemory extends Omit<Recalled, 'report'> {
  /** Says what was forgotten, or that nothing was. It goes between the block and the message. */
  note: string | undefined;
  report: TurnReport;
}

/**
 * All that memory does for one user turn, to be awaited before the model answers it. Learning
 * comes first, so that not even this answer draws on what the turn replaces or has forgotten.
 */
export async function memoryForTurn(
  turn: UserTurn,
  options: TurnOptions & RecallOptions,
): Promise<TurnMemory> {
  return recallForTurn(turn, await learnFromTurn(turn, options), options);
}

/**
 * Null if it did not run. A failure of the cheap tier is reported and never thrown, unless it is
 * the runtime's own `Suspended` or `Cancelled`.
 */
export async function learnFromTurn(
  whole: UserTurn,
  options: TurnOptions,
): Promise<LearnReport | null> {
  const turn = asRead(whole);
  return options.mode === 'on' && turn.text !== '' ? learn(options, turn) : null;
}

export async function recallForTurn(
  whole: UserTurn,
  learned: LearnReport | null,
  options: Pick<TurnOptions, 'mode' | 'memory'> & RecallOptions,
): Promise<TurnMemory> {
  const { mode, memory } = options;
  const turn = asRead(whole);
  const { report, ...recalled } =
    mode === 'off' || turn.text === ''
      ? { block: undefined, items: [], report: null }
      : await recall(memory, turn, options);
  const note = mode === 'off' ? undefined : noteOn(turn, learned);
  return { ...recalled, note, report: { memory_mode: mode, learn: learned, recall: report } };
}

function asRead(turn: UserTurn): UserTurn {
  return { ...turn, text: endsOf(turn.text.trim()) };
}

/** Around pasted material, people speak for themselves at the start or the end. */
export function endsOf(text: string): string {
  if (text.length <= MAX_TURN_CHARS) return text;
  return withoutMiddle(text, MAX_TURN_CHARS / 2, '\n…\n');
}
