import { z } from 'zod';
import { Address, partsOf } from './address.js';
import type { ActorRef, Query } from './contract.js';
import { UsageByTier } from './usage.js';

/** All that a task has used so far, so that a repeated report changes nothing. */
export const Spent = z.object({ type: z.literal('spent'), task: Address, usage: UsageByTier });
export type Spent = z.infer<typeof Spent>;

export const Balance = z.enum(['unlimited', 'open', 'exhausted']);
export type Balance = z.infer<typeof Balance>;

export const balanceQuery: Query<null, Balance> = {
  name: 'balance',
  accepts: z.null(),
  replies: Balance,
};

/** The actor that holds a cost cap. It accepts `Spent` and answers `balanceQuery`. */
export function payerAt(address: Address): ActorRef<Spent, null> {
  return { address, contract: { role: partsOf(address).role, accepts: Spent, replies: z.null() } };
}
