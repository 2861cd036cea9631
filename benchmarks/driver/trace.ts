import {
  CLEAN_UP_TURN,
  callStepName,
  FAIL_SAFE_TURN,
  turnOfThinkStep,
} from '../../actors/loop/step-names.js';
import type { Thought } from '../../actors/loop/thinker.js';
import { interruptedAction, type Action } from '../../actors/loop/tool-runner.js';
import type { ToolCall } from '../../actors/model/model.js';
import type { JournalRecord } from '../../protocol/journal.js';
import type { Effort } from '../../protocol/task.js';
import { addUsage, type UsageByTier } from '../../protocol/usage.js';
import type { TraceEvent } from '../report/schema.js';
import { tokensOf } from './trial.js';

/** A model call, and those of its tool calls that were reached. */
interface Exchange {
  turn: string;
  thought: Thought;
  actions: { call: ToolCall; action: Action }[];
}

function exchangesIn(records: JournalRecord[]): Exchange[] {
  const steps = new Map<string, unknown>();
  const intents = new Set<string>();
  for (const record of records) {
    if (record.type === 'step') steps.set(record.name, record.value);
    if (record.type === 'intent') intents.add(record.name);
  }

  return [...steps].flatMap(([name, value]) => {
    const turn = turnOfThinkStep(name);
    if (turn === undefined) return [];
    const thought = value as Thought;
    const calls = thought.kind === 'reply' ? thought.reply.message.calls : [];
    const actions = calls.flatMap((call, index) => {
      const step = callStepName(turn, index);
      if (steps.has(step)) return [{ call, action: steps.get(step) as Action }];
      return intents.has(step) ? [{ call, action: interruptedAction(call.name) }] : [];
    });
    return [{ turn, thought, actions }];
  });
}

/** What a coordinator's journal shows it to have used, whether it has finished or not. */
export function effortIn(records: JournalRecord[]): Effort {
  let usage: UsageByTier = {};
  let toolCalls = 0;
  let ms = 0;
  for (const { thought, actions } of exchangesIn(records)) {
    if (thought.kind === 'reply') usage = addUsage(usage, { [thought.tier]: thought.reply.usage });
    toolCalls += actions.length;
    ms += actions.reduce((sum, { action }) => sum + action.ms, thought.ms);
  }
  return { toolCalls, seconds: ms / 1000, usage };
}

export function traceIn(records: JournalRecord[]): TraceEvent[] {
  return exchangesIn(records).flatMap(({ turn, thought, actions }) => [
    ...notes(thought.note),
    ...eventsOf(turn, thought),
    ...actions.map(toolEvent),
  ]);
}

function notes(text: string | undefined): TraceEvent[] {
  return text === undefined ? [] : [{ kind: 'note', text }];
}

function eventsOf(turn: string, thought: Thought): TraceEvent[] {
  if (thought.kind === 'overflow') return notes(`The prompt was too long. ${thought.cause}`);
  if (thought.kind === 'refused') return notes(thought.cause);
  const { message, usage } = thought.reply;
  const tokens = tokensOf({ [thought.tier]: usage });
  return [{ kind: 'reply', purpose: purposeOf(turn), text: message.text, tokens }];
}

function purposeOf(turn: string): 'turn' | 'fail-safe' | 'clean-up' {
  if (turn === CLEAN_UP_TURN) return 'clean-up';
  return turn.startsWith(FAIL_SAFE_TURN) ? 'fail-safe' : 'turn';
}

function toolEvent({ call, action }: Exchange['actions'][number]): TraceEvent {
  const outcome = action.outcome === 'program-failed' ? 'error' : action.outcome;
  return { kind: 'tool', name: call.name, arguments: call.arguments, result: action.text, outcome };
}
