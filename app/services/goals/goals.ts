import { randomBytes } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import type { z } from 'zod';
import type { ResultOf } from '../../../actors/goal/apply.js';
import { decide, RECENT_ROWS } from '../../../actors/goal/decision/decide.js';
import { envelopeOf, type TurnEnvelope } from '../../../actors/goal/decision/envelope.js';
import { statusOf } from '../../../actors/goal/decision/status.js';
import type { Decision, GoalStatus } from '../../../actors/goal/decision/types.js';
import { draftAt, type Draft } from '../../../actors/goal/rules/draft.js';
import { findProgram } from '../../../agent/tools/find-program.js';
import { CreateGoal, Name, problemIn } from '../../../protocol/goal/inputs.js';
import {
  GOAL_SCOPE_PREFIX,
  goalIn,
  INPUTS,
  type Author,
  type InputOf,
  type Operation,
} from '../../../protocol/goal/messages.js';
import { refuse } from '../../../protocol/goal/refusal.js';
import { isClosed, type Goal, type GoalState, type Lease } from '../../../protocol/goal/state.js';
import type { Backend } from '../../../runtime/backend.js';
import type { Runtime } from '../../../runtime/runtime.js';
import { Host } from '../../host/host.js';
import { Home, type Environment } from '../../settings/environment.js';
import { GoalRecords } from './records.js';

export const DEFAULT_AGENT = 'lilith';
const WORDS_IN_AN_ID = 3;

/** A runtime for goals alone: those of the cluster at `nats`, or else those of this home. */
export function openGoalHost(
  environment: Environment,
  options: { nats?: string; warn?: (problem: string) => void } = {},
): Promise<Host> {
  const user = { home: new Home(environment), environment };
  return Host.open(user, { ...options, roles: ['goal-keeper'] });
}

interface GoalsOptions {
  /** Who gives the commands. By default an agent, whose checks are never run. */
  by?: Author;
  /** The PATH on which the programs that todos need are looked for. */
  path?: string;
}

export interface GoalListing extends Pick<Goal, 'goal_id' | 'objective' | 'folder' | 'created_at'> {
  state: 'active' | 'complete';
  open_todos: number;
  closed_todos: number;
}

/** The goals of a home or a cluster. What a goal will not do throws `GoalRefusal`, with a code. */
export class Goals {
  /** An open `Assistant` serves as the host. */
  constructor(
    private readonly host: { runtime: Runtime; backend: Backend },
    private readonly options: GoalsOptions = {},
  ) {}

  async create(given: CreateGoal): Promise<Goal> {
    const input = checked(CreateGoal, given);
    const { goal_id = newGoalId(input.objective) } = input;
    const folder = await realFolder(input.folder);
    const scope = await this.host.backend.scopes.share(GOAL_SCOPE_PREFIX + goal_id);
    return this.ask(scope, 'create', { ...input, goal_id, folder });
  }

  /** Such as `send(id, 'addTodo', { text })`. `INPUTS` has each operation's schema. */
  async send<Type extends Exclude<Operation, 'create'>>(
    goalId: string,
    type: Type,
    input: InputOf<Type>,
  ): Promise<ResultOf<Type>> {
    const parsed = checked<unknown>(INPUTS[type], input);
    return this.ask((await this.open(goalId)).scope, type, parsed);
  }

  /** Newest first. */
  async list(): Promise<GoalListing[]> {
    const all = await GoalRecords.all(this.host.backend);
    return all
      .map((records) => listingOf(records.state()))
      .sort((left, right) => right.created_at.localeCompare(left.created_at));
  }

  async status(goalId: string): Promise<GoalStatus> {
    return statusOf(await this.stateNow(goalId));
  }

  /** The full decision. Asking changes nothing. */
  async shouldRun(goalId: string, agentId = DEFAULT_AGENT): Promise<Decision> {
    const state = await this.stateNow(goalId);
    const agent_id = checked(Name, agentId);
    return decide(state, { agent_id, capabilities: this.capabilitiesFor(state) });
  }

  async turnEnvelope(goalId: string, agentId?: string): Promise<TurnEnvelope> {
    return envelopeOf(await this.shouldRun(goalId, agentId));
  }

  async delete(goalId: string): Promise<void> {
    if (this.options.by !== 'user') refuse('user_required', 'Only the user may delete a goal.');
    await this.host.backend.scopes.renew((await this.open(goalId)).scope);
  }

  /** The stored state, with the leases that have run out since marked so. */
  async stateNow(goalId: string): Promise<Draft> {
    const records = await this.open(goalId);
    const moment = { clock: new Date().toISOString(), recent: records.history(RECENT_ROWS) };
    return draftAt(records.state(), moment);
  }

  /** Cheap enough to watch. It may have run out, and not yet be marked so. */
  async storedLease(goalId: string, todoId: string): Promise<Lease | undefined> {
    return (await this.open(goalId)).lease(todoId);
  }

  /** Those of the programs that its todos need which this machine has. */
  capabilitiesFor({ todos }: Pick<GoalState, 'todos'>): string[] {
    const needed = todos.flatMap((todo) => (isClosed(todo) ? [] : todo.required_capabilities));
    return [...new Set(needed)].filter((name) => findProgram(name, this.options.path ?? ''));
  }

  private open(goalId: string): Promise<GoalRecords> {
    return GoalRecords.open(this.host.backend, goalId);
  }

  private async ask<Type extends Operation>(
    scope: string,
    type: Type,
    input: unknown,
  ): Promise<ResultOf<Type>> {
    const { by = 'agent' } = this.options;
    const reply = await this.host.runtime.ask(goalIn(scope), { type, by, input });
    return reply.ok ? (reply.result as ResultOf<Type>) : refuse(reply.error, reply.message);
  }
}

function checked<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const parsed = schema.safeParse(input);
  return parsed.success ? parsed.data : refuse('invalid_input', problemIn(parsed.error));
}

async function realFolder(folder: string): Promise<string> {
  const stats = await stat(folder).catch(() => undefined);
  return stats?.isDirectory()
    ? realpath(folder)
    : refuse('invalid_input', `${folder} is no folder.`);
}

/** Such as `fix-the-parser-3fa2`. */
function newGoalId(objective: string): string {
  const words = objective.toLowerCase().match(/\b[a-z]{1,12}\b/g) ?? ['goal'];
  return [...words.slice(0, WORDS_IN_AN_ID), randomBytes(2).toString('hex')].join('-');
}

function listingOf({ goal, todos }: GoalState): GoalListing {
  const { goal_id, objective, folder, created_at } = goal;
  const closed_todos = todos.filter(isClosed).length;
  const state = goal.completed_at ? 'complete' : 'active';
  const open_todos = todos.length - closed_todos;
  return { goal_id, objective, folder, state, open_todos, closed_todos, created_at };
}
