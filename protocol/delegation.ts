import { z } from 'zod';
import { Address } from './address.js';
import type { Contract } from './contract.js';
import { Effort } from './task.js';
import { SubAgentKind } from './team.js';

export const MAX_DELEGATION_CHARS = 100_000;

/** All that a sub-agent learns. It never sees its parent's question or turns. */
const Delegation = z.object({
  kind: SubAgentKind,
  task: z.string().max(MAX_DELEGATION_CHARS),
  mayWrite: z.boolean(),
  /** The hash of the list of the parent's files. Null if it has none. */
  files: z.string().nullable(),
  /** The hash of a `Profile`. */
  profile: z.string(),
  payer: Address,
});
export type Delegation = z.infer<typeof Delegation>;

const Report = Effort.extend({
  /** False if it ran out of time, or its model gave no reply. */
  isDone: z.boolean(),
  text: z.string(),
  /** The hash of the list of the files that it made or changed, if it may write. */
  files: z.string().nullable(),
});
export type Report = z.infer<typeof Report>;

export const subAgentContract: Contract<Delegation, Report> = {
  role: 'sub-agent',
  accepts: Delegation,
  replies: Report,
};
