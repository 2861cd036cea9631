import type { Decision, GoalStatus } from '../../../actors/goal/decision/types.js';
import type { LeaseResult } from '../../../actors/goal/rules/leases.js';
import type { Checked, Todo } from '../../../protocol/goal/state.js';
import type { GoalListing } from '../../services/goals/goals.js';
import type { GoalOptions } from './with-goals.js';
import { indent, oneLine, paragraphs, table } from '../../../agent/text/terminal.js';

const TEXT_COLUMNS = 70;
const DETAIL_COLUMNS = 200;

/** Spells out commands on one goal. A cluster's address is not repeated: it may hold a password. */
export function commandFor(goalId: string, { nats }: GoalOptions): (words: string) => string {
  return (words) => `lilith goal ${words} --goal-id ${goalId}${nats ? ' --nats URL' : ''}`;
}

export function formatGoals(goals: GoalListing[]): string {
  if (goals.length === 0) return "There are no goals. Set one: lilith goal create 'objective'";
  const cells = goals.map((goal) => [
    goal.goal_id,
    goal.state,
    `${goal.closed_todos} of ${goal.closed_todos + goal.open_todos}`,
    oneLine(goal.objective, TEXT_COLUMNS),
    oneLine(goal.folder),
  ]);
  return table([['Goal', 'State', 'Closed', 'Objective', 'Folder'], ...cells]).join('\n');
}

export function formatStatus({ goal, quota, todos, gates, leases }: GoalStatus): string {
  const terms = [
    ['Folder', goal.folder],
    ['Scope', goal.write_scope.join(', ')],
    ['Quota', `${quota.spent} of ${quota.turns} turns in the last ${quota.window_seconds} s`],
    ...goal.guards.map((guard) => ['Guard', guard]),
    ...checksOf(goal).map((check) => ['Check', check]),
  ];
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...indent(lines)] : [];
  return paragraphs([
    [
      `${goal.goal_id}: ${oneLine(goal.objective)}`,
      ...indent(table(terms.map((row) => row.map((cell) => oneLine(cell, DETAIL_COLUMNS))))),
    ],
    section('Todos', todoLines(todos)),
    section('Gates', todoLines(gates)),
    section('Leases', leaseLines(leases.filter(({ status }) => status === 'active'))),
  ]);
}

export function todoLines(todos: GoalStatus['todos']): string[] {
  const rows = todos.flatMap((todo) => [
    [todo.todo_id, statusWord(todo), textOf(todo)],
    ...detailsOf(todo).map((detail) => ['', '', `· ${oneLine(detail, DETAIL_COLUMNS)}`]),
  ]);
  return table(rows);
}

/** Nobody should answer a question of which they have seen only the start. */
function textOf({ text, standing }: GoalStatus['todos'][number]): string {
  return oneLine(text, standing.code === 'for_user' ? Infinity : DETAIL_COLUMNS);
}

function detailsOf(todo: GoalStatus['todos'][number]): string[] {
  const { standing, claimed_by, write_scope, last_result, note } = todo;
  if (standing.code === 'closed') return [note ?? last_result].filter((text) => text !== undefined);
  return [
    standing.code !== 'ready' && `It ${standing.why}`,
    claimed_by && `Claimed by ${claimed_by}`,
    write_scope && `Scope: ${write_scope.join(', ') || 'nothing'}`,
    ...checksOf(todo).map((check) => `Check: ${check}`),
    todo.status === 'open' && last_result && `Last turn: ${last_result}`,
  ].filter((detail) => typeof detail === 'string');
}

function checksOf({ check, proposed_check }: Checked): string[] {
  const proposal = proposed_check && `(a model's, not run unless you set it) ${proposed_check}`;
  return [check, proposal].filter((text) => text !== undefined);
}

function statusWord({ task_class, status }: Todo): string {
  if (task_class !== 'user_gate' || status === 'open') return status;
  return status === 'done' ? 'approved' : 'rejected';
}

export function describeTodo(todo: Todo): string {
  const claim = todo.claimed_by ? `, claimed by ${todo.claimed_by}` : '';
  return `${todo.todo_id} is ${statusWord(todo)}${claim}: ${oneLine(todo.text, DETAIL_COLUMNS)}`;
}

export function leaseLines(leases: LeaseResult[]): string[] {
  if (leases.length === 0) return [];
  const cells = leases.map((lease) => [
    lease.todo_id,
    lease.status,
    lease.owner,
    oneLine(lease.idempotency_key),
    String(lease.version),
    String(lease.epoch),
    lease.expires_at,
    oneLine(lease.write_scope.join(', '), TEXT_COLUMNS),
  ]);
  const head = ['Todo', 'Status', 'Owner', 'Key', 'Version', 'Epoch', 'Expires', 'Scope'];
  return table([head, ...cells]);
}

export function describeLease(lease: LeaseResult): string {
  const note = lease.idempotent ? ['That was already so, and nothing has changed.'] : [];
  return [...leaseLines([lease]), ...note].join('\n');
}

/** What the user can do about a decision. */
export function nextSteps(decision: Decision, options: GoalOptions): string[] {
  const command = commandFor(decision.goal_id, options);
  const { not_before } = decision.scheduler;
  const { goal, todos, gates, leases } = decision.diagnostics;
  switch (decision.decision) {
    case 'complete':
      return goal.check ? [] : ["It has no check of its own, so that is the agent's verdict."];
    case 'user_gate':
      return [
        ...[...gates, ...todos]
          .filter(({ standing }) => standing.code === 'for_user')
          .map((todo) => `  ${todo.todo_id}: ${textOf(todo)}`),
        gates.some(({ status }) => status === 'open')
          ? `To answer: ${command("gate approve ID --note 'ANSWER'")}, or gate reject`
          : `Once it is done: ${command('todo done ID')}`,
      ];
    case 'blocked':
      return [
        todos.some(({ status }) => status === 'blocked') &&
          `To retry: ${command('todo reopen ID')}`,
        todos.some(({ task_class, status }) => task_class === 'blocker' && status === 'open') &&
          `To lift a blocker: ${command('todo done ID')}`,
        leases.some(({ status }) => status === 'active') &&
          `To end a lease: ${command('lease release ID --agent-id OWNER --key KEY --expected-version N')}`,
        todos.some(({ status, claimed_by }) => status === 'open' && claimed_by) &&
          `To clear a claim: ${command('todo unclaim ID')}`,
        gates.some(({ status }) => status === 'blocked') &&
          `To go on after all: ${command('gate approve ID')}`,
      ].filter((step) => step !== false);
    case 'throttled':
      return [
        ...(not_before ? [`It recovers at ${not_before}.`] : []),
        `To raise it: ${command('update --quota TURNS')}`,
      ];
    case 'monitor_quiet_skip':
      return [`Run it again then: ${command('run')}`];
    default:
      return [`To work on it: ${command('run')}`];
  }
}
