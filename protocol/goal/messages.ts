// A goal's messages and state.
import { z } from 'zod';
import { refTo, type ActorRef, type Contract } from '../contract.js';
import * as inputs from './inputs.js';
import type { RefusalCode } from './refusal.js';
import { Writeback } from './writeback.js';

export const GOAL_SCOPE_PREFIX = 'shared.goal.';

/** Who asks for a decision, and which of the programs that todos need are on its PATH. */
export const Observer = z.object({ agent_id: inputs.Name, capabilities: z.array(z.string()) });
export type Observer = z.infer<typeof Observer>;

const OnTurn = z.object({ turn_id: inputs.Name });

export const BeginTurn = OnTurn.extend({
  ...Observer.shape,
  home: z.string(),
  ttl_seconds: inputs.LeaseSeconds,
  full_decision: z.boolean(),
});
export type BeginTurn = z.infer<typeof BeginTurn>;

/** What a runner found when the agent had finished. The goal draws the conclusion. */
export const SettleTurn = OnTurn.extend({
  writeback: Writeback.optional(),
  /** Why there is no writeback, or how the check failed. */
  problem: z.string().optional(),
  /** The command that was run, if it succeeded. */
  passed_check: z.string().optional(),
  capabilities: z.array(z.string()),
});
export type SettleTurn = z.infer<typeof SettleTurn>;

export const INPUTS = {
  create: inputs.CreateGoal.required({ goal_id: true }),
  update: inputs.UpdateGoal,
  addTodo: inputs.AddTodo,
  updateTodo: inputs.UpdateTodo,
  claimTodo: inputs.ClaimTodo,
  unclaimTodo: inputs.UnclaimTodo,
  moveTodo: inputs.MoveTodo,
  openGate: inputs.OpenGate,
  answerGate: inputs.AnswerGate,
  acquireLease: inputs.AcquireLease,
  renewLease: inputs.RenewLease,
  transferLease: inputs.TransferLease,
  releaseLease: inputs.ReleaseLease,
  beginTurn: BeginTurn,
  resumeTurn: OnTurn,
  settleTurn: SettleTurn,
};
export type Operation = keyof typeof INPUTS;
export type InputOf<Name extends Operation> = z.infer<(typeof INPUTS)[Name]>;

/** Only the user answers gates, changes a goal's terms, and gives commands that will be run. */
const Author = z.enum(['user', 'agent']);
export type Author = z.infer<typeof Author>;

/** The input is checked against its operation's schema when the command is applied. */
const GoalCommand = z.object({
  type: z.enum(Object.keys(INPUTS) as Operation[]),
  by: Author,
  input: z.unknown(),
});
export type GoalCommand = z.infer<typeof GoalCommand>;

const GoalReply = z.discriminatedUnion('ok', [
  z.object({ ok: z.literal(true), result: z.unknown() }),
  z.object({ ok: z.literal(false), error: z.custom<RefusalCode>(), message: z.string() }),
]);
export type GoalReply = z.infer<typeof GoalReply>;

export const goalContract: Contract<GoalCommand, GoalReply> = {
  role: 'goal-keeper',
  accepts: GoalCommand,
  replies: GoalReply,
};

export function goalIn(scope: string): ActorRef<GoalCommand, GoalReply> {
  return refTo(goalContract, scope, 'goal');
}
