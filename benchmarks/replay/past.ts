import { compactStepName, subAgentStepName, turnNumberOf } from '../../agent/loop/step-names.js';
import { interruptedAction } from '../../agent/loop/tool-runner.js';
import type { Report } from '../../protocol/delegation.js';
import type { JournalRecord } from '../../protocol/journal.js';
import { Assignment, type Past } from '../../protocol/task.js';
import { addUsage, NO_USAGE, type UsageByTier } from '../../protocol/usage.js';
import { effortIn, agentStepsIn } from '../driver/agent-steps.js';

/** How many numbered turns the journal holds. */
export function turnsIn(records: JournalRecord[]): number {
  return agentStepsIn(records)
    .map((step) => (step.kind === 'model-call' ? (turnNumberOf(step.turn) ?? 0) : 0))
    .reduce((most, number) => Math.max(most, number), 0);
}

interface Inheritance {
  /** With its costs set to zero. */
  past: Past;
  /** Those costs. */
  usage: UsageByTier;
  /** The hashes of the lists of files that its sub-agents wrote. */
  written: string[];
}

/** What a task did before a turn. */
export function pastBefore(records: JournalRecord[], turn: number): Inheritance {
  const isEarlier = (name: string): boolean =>
    (turnNumberOf(name) ?? Infinity) < turn || name === compactStepName(`turn-${turn}`);
  const earlier = records.filter((record) => 'name' in record && isEarlier(record.name));

  const steps = new Map<string, unknown>();
  let usage = effortIn(earlier).usage;
  for (const record of earlier) {
    if (record.type === 'intent') steps.set(record.name, interruptedAction('This call'));
    if (record.type !== 'step') continue;
    steps.set(record.name, withoutCost(record.value as Stored));
    usage = addUsage(usage, (record.value as Stored).delegated ?? {});
  }
  const written: string[] = [];
  const delegations = new Set([...steps.keys()].map(subAgentStepName));
  for (const record of records) {
    if (record.type !== 'step' || !delegations.has(record.name)) continue;
    steps.set(record.name, withoutCost(record.value as Stored));
    const { files } = (record.value as { value?: Report }).value ?? {};
    if (files) written.push(files);
  }
  const begin = records.find((record) => record.type === 'begin');
  const { hints } = Assignment.parse(begin?.letter.body);
  return { past: { hints: hints ?? [], steps: [...steps] }, usage, written };
}

/** The parts of a model step, an action or a helper's outcome that cost something. */
interface Stored {
  reply?: object;
  value?: object;
  delegated?: UsageByTier;
}

function withoutCost(given: Stored): unknown {
  const stored = { ...given, probeUsage: undefined };
  if (stored.reply) return { ...stored, ms: 0, reply: { ...stored.reply, usage: NO_USAGE } };
  if (stored.value) return { ...stored, value: { ...stored.value, ms: 0, usage: {} } };
  // A cluster's list of changed files names what only the original run has stored.
  return { ...stored, ms: 0, usage: {}, delegated: undefined, files: undefined };
}
