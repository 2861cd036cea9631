import { z } from 'zod';
import type { Contract } from './contract.js';
import { MAX_TASK_CHARS } from './skills.js';
import { Effort } from './task.js';

/** What a program that embeds Lilith asks of an agent. */
export const AgentOrder = z.object({
  instructions: z.string().max(MAX_TASK_CHARS),
  task: z.string().max(MAX_TASK_CHARS),
  tools: z.array(z.string()),
  maxToolCalls: z.int().nonnegative().nullable(),
  windowTokens: z.int().positive().nullable(),
});
export type AgentOrder = z.infer<typeof AgentOrder>;

/** `text` is the reply or, unless `isDone`, why there is none. */
export const AgentReply = Effort.extend({
  isDone: z.boolean(),
  text: z.string(),
  taskFingerprint: z.string(),
});
export type AgentReply = z.infer<typeof AgentReply>;

export const agentContract: Contract<AgentOrder, AgentReply> = {
  role: 'embedded-agent',
  accepts: AgentOrder,
  replies: AgentReply,
};
