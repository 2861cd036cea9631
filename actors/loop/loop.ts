import type { Flaw, ToolSpec } from '../model/model.js';
import type { Budget } from './budget.js';
import { controlNote, failSafeNote } from './notes.js';
import { FAIL_SAFE_TURN } from './step-names.js';
import type { Thinker } from './thinker.js';
import type { ToolRunner } from './tool-runner.js';
import type { View } from './view.js';

const MAX_FLAWS_IN_A_ROW = 4;
const FAIL_SAFE_TRIES = 2;

export interface Agent {
  goal: string;
  budget: Budget;
  tools: readonly ToolSpec[];
  view: View;
  thinker: Thinker;
  runner: ToolRunner;
}

export type Ending =
  | { kind: 'replied'; text: string; failSafe: boolean }
  | { kind: 'failed'; cause: string; failSafe: boolean };

/** Shows the model its view, runs the tools that it calls, and repeats until it answers. */
export async function runLoop(agent: Agent): Promise<Ending> {
  const { goal, budget, tools, view, thinker, runner } = agent;
  let flaws: Flaw[] = [];

  for (let number = 1; number <= budget.maxTurns; number++) {
    const isOutOfCalls = tools.length > 0 && runner.calls >= budget.maxToolCalls;
    if (isOutOfCalls || flaws.length >= MAX_FLAWS_IN_A_ROW) break;

    const turn = `turn-${number}`;
    const note = controlNote({ goal, budget, toolCalls: runner.calls, flaw: flaws.at(-1) });
    const thought = await thinker.about(view, turn, { note, tools });
    if (thought.kind !== 'reply') return { kind: 'failed', cause: thought.cause, failSafe: false };

    const { message, flaw } = thought.reply;
    if (flaw) {
      flaws.push(flaw);
      continue;
    }
    if (message.calls.length === 0) return { kind: 'replied', text: message.text, failSafe: false };
    flaws = [];
    view.add(message, await runner.run(turn, message.calls));
  }
  return failSafe(agent);
}

/** Asks for the best answer so far, and offers no tools. */
async function failSafe({ view, thinker }: Agent): Promise<Ending> {
  for (let number = 1; number <= FAIL_SAFE_TRIES; number++) {
    const thought = await thinker.about(view, `${FAIL_SAFE_TURN}-${number}`, {
      note: failSafeNote(number > 1),
    });
    if (thought.kind !== 'reply') return { kind: 'failed', cause: thought.cause, failSafe: true };
    const { message, flaw } = thought.reply;
    // Beside a call, text such as "Let me check" is no answer.
    const isStillWorking = message.calls.length > 0 && !/final answer/i.test(message.text);
    const isAnswer = message.text.trim() !== '' && flaw !== 'unreadable-call' && !isStillWorking;
    if (isAnswer) return { kind: 'replied', text: message.text, failSafe: true };
  }
  return {
    kind: 'failed',
    cause: 'The model gave no answer, even with no tools on offer.',
    failSafe: true,
  };
}
