// Memory in a conversation: it learns facts from a user's turn, and recalls records for the prompt.
import { withoutMiddle } from '../../../agent/text/clip.js';
import { learn, type Learner } from './learn.js';
import { recall, type MemoryItem } from './recall.js';
import type { MemoryMode, TurnReport, UserTurn } from './types.js';

export { MemoryMode, TurnReport, type AskCheap, type UserTurn } from './types.js';

const MAX_TURN_CHARS = 12_000;

interface TurnOptions extends Learner {
  mode: MemoryMode;
}

export interface TurnMemory {
  /** For the start of the user's message, never a system message. Undefined if there is none. */
  block: string | undefined;
  /** What the block shows. */
  items: MemoryItem[];
  report: TurnReport;
}

/**
 * All that memory does for one user turn, to be awaited before the model answers it. Learning
 * comes first, so that not even this answer draws on what the turn replaces or has forgotten.
 * A failure of the cheap tier is reported and never thrown, unless it is the runtime's own
 * `Suspended` or `Cancelled`.
 */
export async function memoryForTurn(whole: UserTurn, options: TurnOptions): Promise<TurnMemory> {
  const { mode, memory } = options;
  const turn = { ...whole, text: endsOf(whole.text.trim()) };
  if (mode === 'off' || turn.text === '') {
    return {
      block: undefined,
      items: [],
      report: { memory_mode: mode, learn: null, recall: null },
    };
  }
  const learned = mode === 'on' ? await learn(options, turn) : null;
  const { report, ...recalled } = await recall(memory, turn);
  return { ...recalled, report: { memory_mode: mode, learn: learned, recall: report } };
}

/** Around pasted material, people speak for themselves at the start or the end. */
export function endsOf(text: string): string {
  if (text.length <= MAX_TURN_CHARS) return text;
  return withoutMiddle(text, MAX_TURN_CHARS / 2, '\n…\n');
}
