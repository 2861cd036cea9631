import { z } from 'zod';
import { MAX_TEXT_CHARS, Scopes, Text } from './inputs.js';
import type { Duty } from './state.js';

const MAX_PLANNED_TODOS = 20;
const MAX_PLANNED_CHARS = 1000;

const Outcome = z.enum(['done', 'progress', 'unchanged', 'planned', 'blocked', 'needs_user']);
type Outcome = z.infer<typeof Outcome>;

const PlannedTodo = z.object({
  text: Text.max(MAX_PLANNED_CHARS),
  write_scope: Scopes.nullish(),
  /** Places in the same list, from 1. */
  after: z.array(z.int().positive()).max(MAX_PLANNED_TODOS).nullish(),
  check: Text.nullish(),
});
export type PlannedTodo = z.infer<typeof PlannedTodo>;

/** How an agent ends its turn. */
export const Writeback = z.object({
  outcome: z.string().trim().toLowerCase().pipe(Outcome),
  // A long report is no reason to do the work again.
  summary: z
    .string()
    .transform((text) => text.trim().slice(0, MAX_TEXT_CHARS).toWellFormed())
    .pipe(Text),
  todos: z.array(PlannedTodo).max(MAX_PLANNED_TODOS).nullish(),
});
export type Writeback = z.infer<typeof Writeback>;

const GIVING_UP: Outcome[] = ['blocked', 'needs_user'];

export const OUTCOMES: Record<Duty, Outcome[]> = {
  deliver: ['done', 'progress', ...GIVING_UP],
  monitor: ['unchanged', 'progress', 'done', ...GIVING_UP],
  repair_capability: ['done', ...GIVING_UP],
  repair_workspace: ['done', ...GIVING_UP],
  plan: ['planned', ...GIVING_UP],
  unstall: ['planned', ...GIVING_UP],
  review: ['done', 'planned', ...GIVING_UP],
};

/** What the agent is told of its writeback. */
export function replyFormat(duty: Duty): string {
  const outcomes = OUTCOMES[duty];
  const fields = `outcome (${outcomes.join('|')}), summary (the result, obstacle or question)`;
  const todos =
    `, and if planned todos: up to ${MAX_PLANNED_TODOS} of {text, write_scope?: [paths], ` +
    'after?: [earlier places from 1; default the one before]}';
  return `End with one JSON object: ${fields}${outcomes.includes('planned') ? todos : ''}.`;
}
