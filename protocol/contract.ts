import type { z } from 'zod';
import { addressOf, type Address } from './address.js';

/** All that others need to know of a role. */
export interface Contract<Input = unknown, Output = unknown> {
  role: string;
  accepts: z.ZodType<Input>;
  replies: z.ZodType<Output>;
}

/** A question that changes nothing, and so skips the inbox and the journal. */
export interface Query<Input = unknown, Output = unknown> {
  name: string;
  accepts: z.ZodType<Input>;
  replies: z.ZodType<Output>;
}

export interface ActorRef<Input = unknown, Output = unknown> {
  address: Address;
  contract: Contract<Input, Output>;
}

export function refTo<Input, Output>(
  contract: Contract<Input, Output>,
  scope: string,
  id: string,
): ActorRef<Input, Output> {
  return { address: addressOf({ role: contract.role, scope, id }), contract };
}

export function query<Input, Output>(
  name: string,
  accepts: z.ZodType<Input>,
  replies: z.ZodType<Output>,
): Query<Input, Output> {
  return { name, accepts, replies };
}
