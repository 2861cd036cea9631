import { randomUUID } from 'node:crypto';
import type { AddTodo, Fence, ReleaseLease } from '../../../protocol/goal/inputs.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import type { LeaseResult } from '../../../actors/goal/rules/leases.js';
import type { Todo } from '../../../protocol/goal/state.js';
import { DEFAULT_AGENT, type Goals } from '../../services/goals/goals.js';
import { describeLease, describeTodo, leaseLines, todoLines } from './display.js';
import { chooseGoal, withGoals, type GoalOptions } from './with-goals.js';
import { printResult, type ExitCode } from '../output.js';

const STATUSES = { done: 'done', defer: 'deferred', block: 'blocked', reopen: 'open' } as const;

type LeaseAction = 'acquire' | 'renew' | 'transfer' | 'release';
type TodoAction = 'add' | 'update' | 'claim' | 'unclaim' | keyof typeof STATUSES;
export type PartAction = TodoAction | 'open' | 'approve' | 'reject' | LeaseAction;

/** Each command has some of them. */
export interface PartFlags extends GoalOptions, Pick<AddTodo, 'check' | 'priority' | 'blocks'> {
  text?: string;
  class?: AddTodo['task_class'];
  scope?: string[];
  guard?: string[];
  after?: string[];
  needs?: string[];
  exclude?: string[];
  everySeconds?: number;
  note?: string;
  agentId?: string;
  idempotencyKey?: string;
  expectedVersion?: number;
  ttlSeconds?: number;
  to?: string;
  newKey?: string;
}

export function change(action: PartAction, subject: string, flags: PartFlags): Promise<ExitCode> {
  return withGoals(flags, async (goals) => {
    const id = await chooseGoal(goals, flags);
    const result = await send({ goals, id }, action, subject, flags);
    printResult(result, flags.json, () =>
      'owner' in result ? describeLease(result) : describeTodo(result),
    );
  });
}

export function listPart(
  part: 'todos' | 'gates' | 'leases',
  flags: GoalOptions,
): Promise<ExitCode> {
  return withGoals(flags, async (goals) => {
    const status = await goals.status(await chooseGoal(goals, flags));
    const lines = part === 'leases' ? leaseLines(status.leases) : todoLines(status[part]);
    printResult(status[part], flags.json, () => lines.join('\n') || `There are no ${part}.`);
  });
}

function send(
  { goals, id }: { goals: Goals; id: string },
  action: PartAction,
  subject: string,
  flags: PartFlags,
): Promise<Todo | LeaseResult> {
  const { text, check, priority, blocks, note, to = '', ttlSeconds: ttl_seconds } = flags;
  const fence = fenceIn(subject, flags);
  const { agent_id = DEFAULT_AGENT } = fence;
  switch (action) {
    case 'add':
      return goals.send(id, 'addTodo', todoIn(subject, flags));
    case 'update':
      return goals.send(id, 'updateTodo', { todo_id: subject, text, check, priority });
    case 'claim':
      return goals.send(id, 'claimTodo', { ...fence, agent_id });
    case 'unclaim':
      return goals.send(id, 'unclaimTodo', { ...fence, to_agent_id: flags.to });
    case 'open':
      return goals.send(id, 'openGate', { question: subject, blocks });
    case 'approve':
    case 'reject':
      return goals.send(id, 'answerGate', { gate_id: subject, decision: action, note });
    case 'acquire':
      return goals.send(id, 'acquireLease', {
        todo_id: subject,
        agent_id,
        idempotency_key: flags.idempotencyKey ?? randomUUID(),
        write_scope: flags.scope,
        ttl_seconds,
      });
    case 'renew':
      return goals.send(id, 'renewLease', { ...holderIn(fence), ttl_seconds });
    case 'transfer': {
      const heir = { to_agent_id: to, new_idempotency_key: flags.newKey ?? '' };
      return goals.send(id, 'transferLease', { ...holderIn(fence), ...heir, ttl_seconds });
    }
    case 'release':
      return goals.send(id, 'releaseLease', holderIn(fence));
    default:
      return goals.send(id, 'moveTodo', { ...fence, status: STATUSES[action], note });
  }
}

function fenceIn(todo_id: string, { agentId, idempotencyKey, expectedVersion }: PartFlags): Fence {
  return {
    todo_id,
    agent_id: agentId ?? (idempotencyKey === undefined ? undefined : DEFAULT_AGENT),
    idempotency_key: idempotencyKey,
    expected_version: expectedVersion,
  };
}

function holderIn({ agent_id = DEFAULT_AGENT, idempotency_key, ...fence }: Fence): ReleaseLease {
  if (idempotency_key === undefined) {
    refuse('lease_cas_mismatch', "Give the lease's --key. See `lilith goal lease list`.");
  }
  return { ...fence, agent_id, idempotency_key };
}

function todoIn(text: string, flags: PartFlags): AddTodo {
  const { check, priority, blocks, after } = flags;
  return {
    text,
    check,
    priority,
    blocks,
    after,
    task_class: flags.class,
    write_scope: flags.scope,
    guards: flags.guard,
    required_capabilities: flags.needs,
    excluded_agents: flags.exclude,
    every_seconds: flags.everySeconds,
  };
}
