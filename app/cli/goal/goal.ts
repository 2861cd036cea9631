import { TURNS_UNDER_WAY } from '../../../actors/goal/decision/classify.js';
import type { CreateGoal, UpdateGoal } from '../../../protocol/goal/inputs.js';
import { InputError } from '../../../protocol/errors.js';
import { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import { jobNameOf } from '../../services/goals/jobs.js';
import { commandFor, formatGoals, formatStatus, nextSteps } from './display.js';
import { chooseGoal, withGoals, type GoalOptions } from './with-goals.js';
import { printResult, say, type ExitCode } from '../output.js';

export interface TermsFlags extends GoalOptions {
  check?: string;
  guard?: string[];
  read?: string[];
  stopWhen?: string;
  agents?: string[];
  quota?: number;
  quotaWindowSeconds?: number;
}

export interface CreateFlags extends TermsFlags {
  folder: string;
  scope?: string[];
  handoffMode?: CreateGoal['handoff_mode'];
}

export interface ShouldRunFlags extends GoalOptions {
  agentId: string;
  turnEnvelope?: boolean;
}

export function create(objective: string, flags: CreateFlags): Promise<ExitCode> {
  return withGoals(flags, async (goals) => {
    const goal = await goals.create({
      ...termsIn(flags),
      objective,
      folder: flags.folder,
      goal_id: flags.goalId,
      write_scope: flags.scope,
      handoff_mode: flags.handoffMode,
    });
    const command = commandFor(goal.goal_id, flags);
    printResult(goal, flags.json, () =>
      [
        `Created ${goal.goal_id} in ${goal.folder}.`,
        `To plan and work on it: ${command('run')}`,
        `To give it todos first: ${command("todo add 'TEXT'")}`,
      ].join('\n'),
    );
  });
}

export function update(flags: TermsFlags): Promise<ExitCode> {
  const terms = termsIn(flags);
  if (Object.values(terms).every((value) => value === undefined)) {
    throw new InputError('There is nothing to change. See `lilith goal update --help`.');
  }
  return withGoals(flags, async (goals) => {
    const goal = await goals.send(await chooseGoal(goals, flags), 'update', terms);
    printResult(goal, flags.json, () => `Updated ${goal.goal_id}.`);
  });
}

export function list(flags: GoalOptions): Promise<ExitCode> {
  return withGoals(flags, async (goals) =>
    printResult(await goals.list(), flags.json, formatGoals),
  );
}

export function status(flags: GoalOptions): Promise<ExitCode> {
  return withGoals(flags, async (goals) => {
    const goalId = await chooseGoal(goals, flags);
    const shown = await goals.status(goalId);
    const decision = await goals.shouldRun(goalId, shown.goal.agents[0]);
    const isBusy = decision.scheduler.reason_code === TURNS_UNDER_WAY;
    const next = isBusy
      ? [`A turn is under way. If its run has stopped: ${commandFor(goalId, flags)('run')}`]
      : [`Next: ${decision.decision}. ${decision.reason}`, ...nextSteps(decision, flags)];
    printResult(shown, flags.json, () => `${formatStatus(shown)}\n\n${next.join('\n')}`);
  });
}

export function shouldRun(flags: ShouldRunFlags): Promise<ExitCode> {
  return withGoals(flags, async (goals) => {
    const goalId = await chooseGoal(goals, flags);
    if (!flags.turnEnvelope) {
      return printResult(await goals.shouldRun(goalId, flags.agentId), true, String);
    }
    const envelope = await goals.turnEnvelope(goalId, flags.agentId);
    printResult(envelope, true, String);
    if (flags.json) return;
    const { envelope_json_bytes, source_json_bytes, budget_bytes } = envelope.compaction;
    say(
      envelope.ok
        ? `As compact JSON it takes ${envelope_json_bytes} of ${budget_bytes} bytes, and the ` +
            `full decision ${source_json_bytes}. Their signatures match.`
        : `${envelope.reason} A turn would be given the full summary, with every constraint.`,
    );
  });
}

export function remove(flags: GoalOptions): Promise<ExitCode> {
  const { goalId } = flags;
  if (goalId === undefined) throw new InputError('Name the goal to delete.');
  return withGoals(flags, async (goals, { home }) => {
    await goals.delete(goalId);
    const jobs = jobNameOf(goalId, '');
    await EmbeddedBackend.use(home.store, (backend) => backend.eraseUnclaimed(jobs));
    printResult({ deleted: goalId }, flags.json, () => `Deleted ${goalId}.`);
  });
}

function termsIn(flags: TermsFlags): UpdateGoal {
  return {
    check: flags.check,
    guards: flags.guard,
    required_reads: flags.read,
    stop_condition: flags.stopWhen,
    agents: flags.agents,
    quota_turns: flags.quota,
    quota_window_seconds: flags.quotaWindowSeconds,
  };
}
