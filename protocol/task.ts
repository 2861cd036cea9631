import { z } from 'zod';
import { Address } from './address.js';
import type { Contract } from './contract.js';
import { UsageByTier } from './usage.js';

export const Level = z.literal([1, 2, 3]);
export type Level = z.infer<typeof Level>;

/** What every task of a run is frozen with. It is stored once, as a file. */
export const Profile = z.object({
  instructions: z.string(),
  /** JSON text of the tools' names, descriptions and schemas. */
  tools: z.string(),
  /** Replaces the cap of the task's level. */
  maxToolCalls: z.int().nonnegative().nullable(),
  contextWindowTokens: z.int().positive().nullable(),
});
export type Profile = z.infer<typeof Profile>;

export const Attachment = z.object({
  name: z.string().refine((name) => !name.split('/').includes('..'), 'must stay in the workspace'),
  hash: z.string(),
});
export type Attachment = z.infer<typeof Attachment>;

/** All that a coordinator learns of its task. It never holds the true answer. */
export const Assignment = z.object({
  question: z.string(),
  level: Level,
  attachment: Attachment.nullable(),
  /** The hash of a `Profile`. */
  profile: z.string(),
  payer: Address,
});
export type Assignment = z.infer<typeof Assignment>;

export const Effort = z.object({ toolCalls: z.int(), seconds: z.number(), usage: UsageByTier });
export type Effort = z.infer<typeof Effort>;

export const TaskResult = z.discriminatedUnion('kind', [
  Effort.extend({ kind: z.literal('answered'), answer: z.string(), failSafe: z.boolean() }),
  Effort.extend({ kind: z.literal('failed'), error: z.string(), failSafe: z.boolean() }),
]);
export type TaskResult = z.infer<typeof TaskResult>;

export const coordinatorContract: Contract<Assignment, TaskResult> = {
  role: 'coordinator',
  accepts: Assignment,
  replies: TaskResult,
};
