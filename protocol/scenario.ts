// The messages between NM2's driver and the actor that plays a scenario.
import { z } from 'zod';
import { Address } from './address.js';
import type { Contract } from './contract.js';
import { TaskResult } from './task.js';

export const Arm = z.enum(['on', 'off']);
export type Arm = z.infer<typeof Arm>;

/** Which scenarios a run plays, and how. */
export const ScenarioData = z.object({
  scenarios: z.array(z.string()),
  scenarios_sha256: z.string(),
  arms: z.array(Arm),
  repeat: z.int(),
  /** The outside server under test, without its credentials. */
  target: z.string().nullable(),
  /** Set if that server has one memory, which the trials take in turn. */
  target_sessions: z.boolean().optional(),
  /** The file, shell and web tools that any of the scenarios has. */
  lab_tools: z.array(z.string()).optional(),
});
export type ScenarioData = z.infer<typeof ScenarioData>;

/** One scenario in one arm. */
export const ScenarioTask = z.object({
  id: z.string(),
  scenario: z.string(),
  arm: Arm,
  description: z.string(),
  /** The hash of the stored `Scenario`. */
  file: z.string(),
  /** Whether the memory under test is the agent tier's own, and not Lilith's. */
  isOutside: z.boolean(),
  /** Of an outside server. A run that lacks it began before their routes were used, and ends so. */
  bySession: z.boolean().optional(),
});
export type ScenarioTask = z.infer<typeof ScenarioTask>;

const TrialAssignment = ScenarioTask.pick({
  arm: true,
  file: true,
  isOutside: true,
  bySession: true,
}).extend({
  /** The hash of a `Profile`. */
  profile: z.string(),
  payer: Address,
});
export type TrialAssignment = z.infer<typeof TrialAssignment>;

/** Both are absent from a trial that crashed for good. */
const outcome = {
  /** Null if none of its assertions could be checked. */
  passed: z.boolean().nullable().optional(),
  /** The hash of the stored rows. */
  rows: z.string().optional(),
};
const [answered, failed] = TaskResult.options;

export const TrialResult = z.discriminatedUnion('kind', [
  answered.extend(outcome),
  failed.extend(outcome),
]);
export type TrialResult = z.infer<typeof TrialResult>;

export const scenarioContract: Contract<TrialAssignment, TrialResult> = {
  role: 'scenario',
  accepts: TrialAssignment,
  replies: TrialResult,
};
