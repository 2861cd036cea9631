import { realpath } from 'node:fs/promises';
import { isWithin } from '../../../agent/tools/permissions/paths.js';
import { InputError } from '../../../protocol/errors.js';
import { GoalRefusal, type RefusalCode } from '../../../protocol/goal/refusal.js';
import type { Host } from '../../host/host.js';
import { Goals, openGoalHost } from '../../services/goals/goals.js';
import { loadSettings, type UserSettings } from '../../settings/settings.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';

/** Any other refusal is of a sound request, which the goal's state does not allow. */
const WRONG_INPUT: RefusalCode[] = [
  'invalid_input',
  'goal_not_found',
  'goal_exists',
  'todo_not_found',
  'write_scope_outside_goal',
];

export interface GoalOptions {
  goalId?: string;
  nats?: string;
  json?: boolean;
}

export function goalsOfUser(host: Pick<Host, 'runtime' | 'backend'>, user: UserSettings): Goals {
  return new Goals(host, { by: 'user', path: user.environment.PATH });
}

export async function withGoals(
  options: GoalOptions,
  work: (goals: Goals, user: UserSettings) => Promise<void>,
): Promise<ExitCode> {
  const user = await loadSettings();
  const host = await openGoalHost(user.environment, { nats: options.nats, warn: say });
  try {
    await work(goalsOfUser(host, user), user);
    return EXIT.done;
  } catch (error) {
    return explainRefusal(error, options);
  } finally {
    await host.close();
  }
}

/** Throws any other error again. */
export function explainRefusal(error: unknown, { json }: GoalOptions): ExitCode {
  if (!(error instanceof GoalRefusal)) throw error;
  const { code, message } = error;
  if (json) printResult({ ok: false, error: code, message }, json, String);
  say(`lilith: ${message} (${code})`);
  return WRONG_INPUT.includes(code) ? EXIT.wrongInput : EXIT.stopped;
}

/** The one that was named, or else the only unfinished goal of this folder, or its latest. */
export async function chooseGoal(goals: Goals, { goalId }: GoalOptions): Promise<string> {
  if (goalId !== undefined) return goalId;
  const folder = await realpath('.');
  const here = (await goals.list()).filter((goal) => isWithin(goal.folder, folder));
  const active = here.filter(({ state }) => state === 'active').map(({ goal_id }) => goal_id);
  if (active.length > 1) {
    throw new InputError(`Choose one of this folder's goals with --goal-id: ${active.join(', ')}.`);
  }
  const chosen = active[0] ?? here[0]?.goal_id;
  if (chosen !== undefined) return chosen;
  throw new InputError(
    "This folder has no goal. Set one with `lilith goal create 'objective'`, or name one of " +
      '`lilith goal list` with --goal-id.',
  );
}
