// What people and other programs may ask of a goal.
import { z } from 'zod';
import { patternsOf } from '../scope-pattern.js';

export const MAX_TEXT_CHARS = 4000;
const MAX_SCOPE_CHARS = 300;
const MAX_LIST_ITEMS = 1000;
const MAX_LIST_CHARS = 30_000;
const MAX_LEASE_SECONDS = 86_400;
const MAX_QUOTA_TURNS = 10_000;
const MAX_PERIOD_SECONDS = 366 * 86_400;

export const Name = z
  .string()
  .regex(/^\w[\w-]{0,63}$/, 'must be 1 to 64 letters, digits, "_" or "-", and not start with "-"');
export const Text = z.string().trim().min(1, 'is empty').max(MAX_TEXT_CHARS);
const Key = z.string().trim().min(1, 'is empty').max(128);
const Program = z.string().regex(/^\w[\w.+-]{0,63}$/, "must be a program's name");
const TodoId = Name.toLowerCase();

function listOf(item: z.ZodString): z.ZodArray<z.ZodString> {
  return z
    .array(item)
    .max(MAX_LIST_ITEMS)
    .refine(
      (items) => items.join('').length <= MAX_LIST_CHARS,
      `has more than ${MAX_LIST_CHARS} characters`,
    );
}

export const Scopes = listOf(z.string().trim().max(MAX_SCOPE_CHARS, { abort: true }))
  .superRefine((scopes, context) => {
    let count = 0;
    for (const scope of scopes) {
      const { patterns, problem } = patternsOf(scope);
      count += patterns.length;
      if (problem) return context.addIssue(`${JSON.stringify(scope)} ${problem}`);
      if (count > MAX_LIST_ITEMS) return context.addIssue(`has over ${MAX_LIST_ITEMS} patterns`);
    }
  })
  .describe("Paths and globs, relative to the goal's folder.");

export const TaskClass = z.enum([
  'advancement_task',
  'continuous_monitor',
  'user_gate',
  'user_action',
  'blocker',
]);
export const Priority = z.enum(['P0', 'P1', 'P2']);
export const HandoffMode = z.enum(['legacy', 'soft_claim', 'hard_lease']);

const Check = Text.describe("A shell command that must succeed. It runs only if it is the user's.");

export const UpdateGoal = z.strictObject({
  check: Check.optional(),
  guards: listOf(Text).optional().describe('Rules that every turn must keep.'),
  required_reads: listOf(Text).optional().describe('Files that every turn must read first.'),
  stop_condition: Text.optional(),
  agents: listOf(Name).optional().describe('The only agents that may work. By default, any.'),
  quota_turns: z.int().min(0).max(MAX_QUOTA_TURNS).optional(),
  quota_window_seconds: z.int().min(1).max(MAX_PERIOD_SECONDS).optional(),
});

export const CreateGoal = UpdateGoal.extend({
  objective: Text,
  folder: z.string().min(1).max(4096).describe('Where the work is done.'),
  goal_id: Name.optional(),
  write_scope: Scopes.optional(),
  handoff_mode: HandoffMode.optional(),
});

export const AddTodo = z.strictObject({
  text: Text,
  task_class: TaskClass.optional(),
  priority: Priority.optional(),
  write_scope: Scopes.optional(),
  check: Check.optional(),
  guards: listOf(Text).optional(),
  required_capabilities: listOf(Program).optional().describe('Programs that it needs on PATH.'),
  excluded_agents: listOf(Name).optional(),
  after: listOf(TodoId).optional().describe('Todos that must be closed first.'),
  blocks: listOf(TodoId).optional().describe('What a gate or blocker holds. By default, all.'),
  every_seconds: z.int().min(60).max(MAX_PERIOD_SECONDS).optional().describe('For a monitor.'),
});

const OnTodo = z.strictObject({ todo_id: TodoId });

/** Proof of holding a todo's lease. */
const Fence = OnTodo.extend({
  agent_id: Name.optional(),
  idempotency_key: Key.optional(),
  expected_version: z.int().optional(),
});
export type Fence = z.infer<typeof Fence>;

export const UpdateTodo = OnTodo.extend(
  AddTodo.pick({ text: true, priority: true, check: true }).partial().shape,
);
export const ClaimTodo = Fence.extend({ agent_id: Name });
export const UnclaimTodo = Fence.extend({
  to_agent_id: Name.optional().describe('Passes the claim on, in place of clearing it.'),
});
export const MoveTodo = Fence.extend({
  status: z.enum(['open', 'blocked', 'done', 'deferred']),
  note: Text.optional(),
});

export const OpenGate = AddTodo.pick({ blocks: true }).extend({ question: Text });
export const AnswerGate = z.strictObject({
  gate_id: TodoId,
  decision: z.enum(['approve', 'reject']),
  note: Text.optional(),
});

export const LeaseSeconds = z.int().min(1).max(MAX_LEASE_SECONDS);
const Holder = OnTodo.extend({
  agent_id: Name,
  idempotency_key: Key.describe('Names one execution. A todo never takes it again.'),
});

export const AcquireLease = Holder.extend({
  write_scope: Scopes.optional(),
  ttl_seconds: LeaseSeconds.optional(),
});
export const ReleaseLease = Holder.extend({ expected_version: z.int().optional() });
export const RenewLease = ReleaseLease.extend({ ttl_seconds: LeaseSeconds.optional() });
export const TransferLease = RenewLease.extend({ to_agent_id: Name, new_idempotency_key: Key });

export type UpdateGoal = z.infer<typeof UpdateGoal>;
export type CreateGoal = z.infer<typeof CreateGoal>;
export type AddTodo = z.infer<typeof AddTodo>;
export type UpdateTodo = z.infer<typeof UpdateTodo>;
export type ClaimTodo = z.infer<typeof ClaimTodo>;
export type UnclaimTodo = z.infer<typeof UnclaimTodo>;
export type MoveTodo = z.infer<typeof MoveTodo>;
export type OpenGate = z.infer<typeof OpenGate>;
export type AnswerGate = z.infer<typeof AnswerGate>;
export type AcquireLease = z.infer<typeof AcquireLease>;
export type ReleaseLease = z.infer<typeof ReleaseLease>;
export type RenewLease = z.infer<typeof RenewLease>;
export type TransferLease = z.infer<typeof TransferLease>;

/** What is wrong with an input, in one line. */
export function problemIn({ issues }: z.ZodError): string {
  const [{ path = [], message = '' } = {}] = issues;
  return path.length > 0 ? `${path.join('.')}: ${message}` : message;
}
