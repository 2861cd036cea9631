import type { TurnRecord } from '../../protocol/team.js';
import type { Ending } from '../../agent/loop/loop.js';
import { cutTo, turnsWithin } from '../../agent/loop/size.js';

const MAX_TURNS = 24;
const MAX_TURNS_BYTES = 8000;
const MAX_ENDING_BYTES = 600;

/** How a task went, in few enough words to reflect on. A long one keeps its start and its end. */
export function storyOf(history: TurnRecord[], ending: Ending): string {
  const leftOut = Math.max(0, history.length - MAX_TURNS);
  const turns = turnsWithin(history.toSpliced(MAX_TURNS / 2, leftOut), MAX_TURNS_BYTES);
  const lines = turns.flatMap(({ said, calls }) => [
    ...(said === '' ? [] : [`Said: ${said}`]),
    ...calls.map((call) => `Called ${call.tool} ${call.arguments}\nGot: ${call.result}`),
  ]);
  if (leftOut > 0) lines.push(`(${leftOut} turns in the middle are left out.)`);
  if (ending.failSafe) lines.push('Ran out of budget.');
  const end = ending.kind === 'replied' ? `Replied: ${ending.text}` : `Failed: ${ending.cause}`;
  return [cutTo(lines.join('\n'), 2 * MAX_TURNS_BYTES), cutTo(end, MAX_ENDING_BYTES)].join('\n');
}
