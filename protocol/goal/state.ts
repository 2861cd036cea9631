// What a goal stores. Commands print these shapes as they are, hence their snake case.
import type { z } from 'zod';
import type { HandoffMode, MoveTodo, Priority, TaskClass } from './inputs.js';

/** Planning has a lease like any todo's, under this id, so that one agent plans at a time. */
export const PLAN = 'plan';

/** What the turns on one piece of work have come to. */
interface Attempts {
  /** Turns in a row that failed validation. */
  failures: number;
  /** Turns since the user last had a say, of the kinds that could go on for ever. */
  rounds: number;
  /** The last turn's summary, or why it failed. It is untrusted text. */
  last_result?: string;
}

/** A model's command is only ever proposed. */
export interface Checked {
  check?: string;
  proposed_check?: string;
}

export interface Goal extends Attempts, Checked {
  goal_id: string;
  objective: string;
  folder: string;
  write_scope: string[];
  guards: string[];
  required_reads: string[];
  stop_condition?: string;
  /** If empty, every agent counts as registered. */
  agents: string[];
  handoff_mode: z.infer<typeof HandoffMode>;
  quota_turns: number;
  quota_window_seconds: number;
  /** When each of the latest validated turns was paid for. */
  spends: string[];
  history_rows: number;
  created_at: string;
  /** Never goes back, though the clocks of a cluster's nodes may differ. */
  updated_at: string;
  completed_at?: string;
}

export interface Todo extends Attempts, Checked {
  todo_id: string;
  text: string;
  /** A gate that was rejected is `blocked`, and still holds its todos. */
  status: MoveTodo['status'];
  task_class: z.infer<typeof TaskClass>;
  priority: z.infer<typeof Priority>;
  /** Absent, it is the goal's. */
  write_scope?: string[];
  guards: string[];
  required_capabilities: string[];
  excluded_agents: string[];
  after: string[];
  blocks: string[];
  claimed_by?: string;
  every_seconds?: number;
  next_due_at?: string;
  /** Why its status last changed, or the user's answer to a gate. */
  note?: string;
  /** A turn lost its lease, and may have left the files half changed. */
  is_stale?: boolean;
  is_replanned?: boolean;
  created_at: string;
  closed_at?: string;
}

export interface Lease {
  todo_id: string;
  owner: string;
  idempotency_key: string;
  write_scope: string[];
  ttl_seconds: number;
  version: number;
  epoch: number;
  expires_at: string;
  /** Only an `active` one is effective, and no other ever becomes so again. */
  status: 'active' | 'released' | 'expired' | 'void';
  retired_keys: string[];
}

export type Duty =
  'deliver' | 'monitor' | 'repair_capability' | 'repair_workspace' | 'plan' | 'unstall' | 'review';

/** A turn that has begun and is not yet written back. */
export interface Turn {
  turn_id: string;
  agent_id: string;
  /** Stands for the machine and home that hold its job. */
  home: string;
  todo_id: string;
  /** That of its lease. */
  epoch: number;
  duty: Duty;
  /** Its label in the history. */
  action: string;
  primary_action: string;
  /** All that the agent is told. */
  task: string;
  view: 'turn_envelope' | 'full_summary' | 'full_decision';
  is_lost?: boolean;
}

export interface GoalState {
  goal: Goal;
  todos: Todo[];
  leases: Lease[];
  turns: Turn[];
}

export function isClosed({ status }: Todo): boolean {
  return status === 'done' || status === 'deferred';
}

/** Whether it is for an agent to do. */
export function isWork({ task_class }: Todo): boolean {
  return task_class === 'advancement_task' || task_class === 'continuous_monitor';
}

export function isRegistered({ agents }: Goal, agentId: string): boolean {
  return agents.length === 0 || agents.includes(agentId);
}

/** Whether a gate or blocker is about this todo, or about planning. */
export function concerns({ task_class, blocks }: Todo, todoId: string): boolean {
  const isHold = task_class === 'user_gate' || task_class === 'blocker';
  return blocks.includes(todoId) || (isHold && blocks.length === 0);
}

/** The gate or blocker that keeps this todo from being worked on. */
export function holdOn({ todos }: GoalState, todoId: string): Todo | undefined {
  return todos.find((hold) => !isClosed(hold) && concerns(hold, todoId));
}

export function todoIn({ todos }: GoalState, todoId: string): Todo | undefined {
  return todos.find(({ todo_id }) => todo_id === todoId);
}

export function leaseOn({ leases }: GoalState, todoId: string): Lease | undefined {
  return leases.find(({ todo_id }) => todo_id === todoId);
}

export function turnIn({ turns }: GoalState, turnId: string): Turn | undefined {
  return turns.find(({ turn_id }) => turn_id === turnId);
}

export function secondsAfter(time: string, seconds: number): string {
  return new Date(Date.parse(time) + seconds * 1000).toISOString();
}
