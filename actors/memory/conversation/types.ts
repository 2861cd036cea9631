import { z } from 'zod';
import { Decision, PromptReport, type KnobChanges } from '../../../protocol/memory/index.js';
import type { EarlierTurn } from '../../../protocol/memory/messages.js';
import { Usage } from '../../../protocol/usage.js';
import type { Message, ModelReply } from '../../../agent/model/model.js';

export const MemoryMode = z.enum(['on', 'read_only', 'off']);
export type MemoryMode = z.infer<typeof MemoryMode>;

/** One thing that the user said. */
export interface UserTurn {
  /** The `origin` of what is learned. The same for a retry, but not for words said a second time. */
  id: string;
  /** The user's own words, and nothing that a prompt, a model or a tool added. */
  text: string;
  /** The turns before it, oldest first. */
  earlier?: readonly EarlierTurn[];
  /** It may be an old message that a client sends again, as for a title. */
  mayRepeat?: boolean;
  /** Knobs for this turn alone. */
  nm2?: KnobChanges | undefined;
}

/**
 * Makes one call to the cheap tier, with no tools. Its errors must be free of secrets. `call` counts
 * a turn's calls from 0, to name their steps: forgetting in a large memory takes several.
 */
export type AskCheap = (
  messages: Message[],
  call?: number,
) => Promise<Pick<ModelReply, 'message' | 'usage'>>;

export const RecallReport = z.object({
  decision: Decision,
  /** Absent in a report from an older version, or from another server. */
  prompt: PromptReport.optional(),
  /** The records in the prompt, with those that an earlier turn of it shows. */
  record_ids: z.array(z.string()),
  injected_tokens: z.int(),
  encode_seconds: z.number(),
  route_seconds: z.number(),
});
export type RecallReport = z.infer<typeof RecallReport>;

export const Rejection = z.object({
  kind: z.enum(['fact', 'forget']),
  reason: z.enum([
    'malformed',
    'below_threshold',
    'ungrounded',
    'not_stated',
    'not_shown',
    'retracted',
    'refused',
  ]),
  detail: z.string(),
});
export type Rejection = z.infer<typeof Rejection>;

export const LearnReport = z.object({
  /** `read` if the cheap tier's reply was acted on, and `repeat` if the turn was read before. */
  outcome: z.enum(['read', 'repeat', 'unreadable', 'failed']),
  problem: z.string().optional(),
  written: z.array(z.object({ action: z.string(), record_id: z.string() })),
  forgotten: z.array(z.string()),
  /** What those records were about, without their values. */
  forgotten_attributes: z.array(z.string()).optional(),
  asks_to_forget: z.boolean().optional(),
  /** The turn may mean records that the cheap tier did not get to read. */
  is_partial: z.boolean().optional(),
  rejected: z.array(Rejection),
  /** The highest probability of a proposed fact. */
  auto_memory_probability: z.number(),
  auto_memory_forget_probability: z.number(),
  usage: Usage.optional(),
  seconds: z.number(),
});
export type LearnReport = z.infer<typeof LearnReport>;

/** A part is null if it did not run. */
export const TurnReport = z.object({
  memory_mode: MemoryMode,
  learn: LearnReport.nullable(),
  recall: RecallReport.nullable(),
});
export type TurnReport = z.infer<typeof TurnReport>;
