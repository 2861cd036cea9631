import { z } from 'zod';
import { Address, partsOf } from './address.js';
import { query, type ActorRef } from './contract.js';
import { UsageByTier } from './usage.js';

/** All that a task has used so far, so that a repeated report changes nothing. */
export const Spent = z.object({
  type: z.literal('spent'),
  task: Address,
  /** Set when one of the task's sub-agents reports its own share. */
  part: Address.optional(),
  usage: UsageByTier,
  /** Set when the task has ended. Its usage then includes that of its sub-agents. */
  isFinal: z.boolean().optional(),
});
export type Spent = z.infer<typeof Spent>;

/** A task has met the cap, and waits for new terms. */
export const Halted = z.object({
  type: z.literal('halted'),
  terms: z.int(),
  /** Lets the payer count a task once, however many of its sub-agents halt. */
  task: Address.optional(),
});
export type Halted = z.infer<typeof Halted>;

const Notice = z.discriminatedUnion('type', [Spent, Halted]);

export const Balance = z.object({
  state: z.enum(['unlimited', 'open', 'exhausted']),
  /** Counts the times that the cap has been set. */
  terms: z.int(),
});
export type Balance = z.infer<typeof Balance>;

/**
 * How long a task may rely on a reply that there is no cap. In a cluster one may be set at any
 * time, but to ask before every call would slow the runs that have none.
 */
export const UNLIMITED_FOR_MS = 100;

export const balanceQuery = query('balance', z.null(), Balance);

/** The actor that holds a cost cap. It accepts `Spent` and `Halted`, and answers `balanceQuery`. */
export function payerAt(address: Address): ActorRef<z.infer<typeof Notice>> {
  return {
    address,
    contract: { role: partsOf(address).role, accepts: Notice, replies: z.unknown() },
  };
}
