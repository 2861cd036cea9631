import { checkFor } from '../../../actors/goal/decision/terms.js';
import { leaseOf } from '../../../actors/goal/rules/draft.js';
import type { TurnResult } from '../../../actors/goal/turns.js';
import { todoIn, type Turn } from '../../../protocol/goal/state.js';
import type { Catalogue } from '../../../protocol/skills.js';
import { AskFailed } from '../../../runtime/errors.js';
import type { Assistant } from '../assistant/assistant.js';
import type { Goals } from './goals.js';
import { jobNameOf } from './jobs.js';
import { LeaseKeeper } from './lease-keeper.js';
import { runCheck, writebackIn, type Findings } from './validation.js';

export type RunEvent =
  | { kind: 'turn'; turn: Turn; isResumed: boolean }
  | { kind: 'check'; command: string }
  | { kind: 'settled'; settlement: TurnResult }
  | { kind: 'waiting'; reason: string };

export interface Work {
  goals: Goals;
  goalId: string;
  assistant: Assistant;
  catalogue: Catalogue;
  /** Puts the turn aside. The next run resumes it. */
  signal: AbortSignal;
  tell: (event: RunEvent) => void;
}

/** Acts, validates and writes back. After a crash, all of it is safe to run again. */
export async function workTurn(work: Work, turn: Turn): Promise<TurnResult> {
  const { goals, goalId } = work;
  const findings = turn.is_lost ? await abandon(work, turn) : await underLease(work, turn);
  const capabilities = goals.capabilitiesFor(await goals.stateNow(goalId));
  const report = { ...findings, turn_id: turn.turn_id, capabilities };
  const settlement = await goals.send(goalId, 'settleTurn', report);
  work.tell({ kind: 'settled', settlement });
  return settlement;
}

/** Its job must never go on, and so nobody need answer its questions. */
async function abandon({ assistant, goalId }: Work, { turn_id }: Turn): Promise<Findings> {
  const scopes = await assistant.backend.eraseUnclaimed(jobNameOf(goalId, turn_id));
  for (const scope of scopes) await assistant.approvals.withdraw(scope);
  return {};
}

async function underLease(work: Work, turn: Turn): Promise<Findings> {
  const keeper = new LeaseKeeper(work.goals, work.goalId, turn);
  try {
    await keeper.start();
    const findings = await act(work, turn, keeper.lost);
    if (findings.writeback?.outcome !== 'done') return findings;
    return { ...findings, ...(await check(work, turn, keeper.lost)) };
  } catch (error) {
    if (keeper.lost.aborted) return { problem: 'Its lease could not be renewed.' };
    if (error instanceof AskFailed) return { problem: `The agent failed. ${error.message}` };
    throw error;
  } finally {
    keeper.stop();
  }
}

async function act(work: Work, turn: Turn, lost: AbortSignal): Promise<Findings> {
  const { goals, goalId, assistant, catalogue } = work;
  const state = await goals.stateNow(goalId);
  const { isDone, text } = await assistant.run({
    name: jobNameOf(goalId, turn.turn_id),
    task: turn.task,
    folder: state.goal.folder,
    origin: { kind: 'goal', id: goalId },
    unapproved: 'wait',
    writeScope: leaseOf(state, turn)?.write_scope ?? [],
    catalogue,
    signal: lost,
  });
  return isDone ? writebackIn(text) : { problem: `The agent did not finish. ${text}` };
}

async function check(work: Work, turn: Turn, lost: AbortSignal): Promise<Findings> {
  const state = await work.goals.stateNow(work.goalId);
  const command = checkFor(state, turn.duty, todoIn(state, turn.todo_id));
  if (command === undefined) return {};
  work.tell({ kind: 'check', command });
  const { machine, secrets } = work.assistant.settings;
  const signal = AbortSignal.any([lost, work.signal]);
  const options = { folder: state.goal.folder, environment: machine.environment, signal };
  return runCheck(command, options, secrets);
}
