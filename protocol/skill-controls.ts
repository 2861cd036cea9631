import { z } from 'zod';
import { Prices } from './usage.js';

/** What is done to a reply before it is looked at, in order. */
const Changes = z.array(z.enum(['strip', 'lower', 'upper']));
export type Changes = z.infer<typeof Changes>;

export const Comparison = z.enum(['<', '<=', '==', '!=', '>=', '>']);
export type Comparison = z.infer<typeof Comparison>;

const TextCheck = z.object({
  kind: z.enum(['contains', 'starts', 'ends', 'equals']),
  changes: Changes,
  text: z.string(),
});

const SizeCheck = z.object({
  kind: z.enum(['characters', 'words', 'lines']),
  changes: Changes,
  comparison: Comparison,
  size: z.number(),
});

/** A condition on a reply, as data. */
export type Check =
  | z.infer<typeof TextCheck>
  | z.infer<typeof SizeCheck>
  | { kind: 'all' | 'any' | 'none'; checks: Check[] };

const Check: z.ZodType<Check> = z.union([
  TextCheck,
  SizeCheck,
  z.object({ kind: z.enum(['all', 'any', 'none']), checks: z.array(z.lazy(() => Check)) }),
]);

/** What a skill's reply must be like. */
export const Guard = z.object({
  /** `source` is the condition as the user wrote it. It is only ever shown. */
  validator: z.object({ source: z.string(), check: Check }).optional(),
  /** How often the model may reword a reply that fails. No tool runs again. */
  retries: z.int().nonnegative().default(0),
  fallback: z.enum(['error', 'empty', 'last']).default('error'),
  maxChars: z.int().positive().optional(),
});
export type Guard = z.infer<typeof Guard>;

/** How many of its own earlier tasks and replies a skill is shown, and for how long. */
export const Recall = z.object({ size: z.int().positive(), seconds: z.number().positive() });
export type Recall = z.infer<typeof Recall>;

/** These hold for a skill and all that it calls, together. */
export const Limits = z.object({
  modelCalls: z.number().optional(),
  cost: z.object({ dollars: z.number(), prices: Prices }).optional(),
  blocksDangerousCommands: z.boolean().optional(),
});
export type Limits = z.infer<typeof Limits>;
