import type { Activity } from '../../../agent/loop/events.js';
import { oneLine } from '../../../agent/text/terminal.js';
import { PLAN, type Turn } from '../../../protocol/goal/state.js';
import type { Host } from '../../host/host.js';
import { loadAgents } from '../../services/agents/load.js';
import { describeRequest } from '../../services/assistant/approval-text.js';
import { Assistant } from '../../services/assistant/assistant.js';
import { openGoalHost } from '../../services/goals/goals.js';
import { runGoal, type RunResult } from '../../services/goals/run.js';
import type { RunEvent } from '../../services/goals/turn.js';
import { Screen, showActivity } from '../chat/screen.js';
import { interruptSignal } from '../interrupt.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';
import { commandFor, nextSteps } from './display.js';
import { chooseGoal, explainRefusal, goalsOfUser, type GoalOptions } from './with-goals.js';

const LINE_COLUMNS = 300;
/** With these, all was done that could be or was asked for. */
const GOOD_ENDINGS: RunResult['stopped'][] = ['complete', 'monitor_quiet_skip', 'max_turns'];

export interface RunFlags extends GoalOptions {
  agentId: string;
  config?: string;
  maxTurns?: number;
  leaseSeconds: number;
  fullDecision?: boolean;
}

export async function run(flags: RunFlags): Promise<ExitCode> {
  const { user, catalogue } = await loadAgents({ config: flags.config });
  const screen = new Screen(undefined, process.stderr);
  const onActivity = (activity: Activity): void => show(screen, activity);
  const assistant = await Assistant.open(user, { onActivity, warn: say });
  let cluster: Host | undefined;
  try {
    const { nats, agentId, maxTurns, leaseSeconds, fullDecision: isFullDecision } = flags;
    if (nats !== undefined) cluster = await openGoalHost(user.environment, { nats, warn: say });
    const goals = goalsOfUser(cluster ?? assistant, user);
    const goalId = await chooseGoal(goals, flags);
    const work = { goals, goalId, assistant, catalogue, signal: interruptSignal(), tell };
    const result = await runGoal({ ...work, agentId, maxTurns, leaseSeconds, isFullDecision });

    const { stopped, reason, turns, decision } = result;
    const steps = decision
      ? nextSteps(decision, flags)
      : [`To go on: ${commandFor(goalId, flags)('run')}`];
    printResult({ goal_id: goalId, stopped, reason, turns }, flags.json, () =>
      [stopped === 'complete' ? reason : `Stopped (${stopped}). ${reason}`, ...steps].join('\n'),
    );
    return GOOD_ENDINGS.includes(stopped) ? EXIT.done : EXIT.stopped;
  } catch (error) {
    return explainRefusal(error, flags);
  } finally {
    await assistant.close();
    await cluster?.close();
  }
}

function show(screen: Screen, activity: Activity): void {
  if (activity.kind !== 'approval') return showActivity(screen, activity);
  const { id } = activity.request;
  const how = `In another terminal: lilith approvals allow ${id} [--always], or lilith approvals deny ${id}`;
  say([...describeRequest(activity.request), `The turn waits. ${how}`].join('\n'));
}

function tell(event: RunEvent): void {
  switch (event.kind) {
    case 'turn':
      return announce(event.turn, event.isResumed);
    case 'check':
      return say(`· check: ${oneLine(event.command, LINE_COLUMNS)}`);
    case 'settled': {
      const { outcome, summary } = event.settlement;
      return say(`→ ${outcome}: ${oneLine(summary, LINE_COLUMNS)}\n`);
    }
    case 'waiting':
      return say(`Waiting for another agent's turn. ${event.reason}`);
  }
}

function announce(
  { todo_id, duty, primary_action, view, is_lost }: Turn,
  isResumed: boolean,
): void {
  const kind = isResumed ? `${duty}, ${is_lost ? 'left unfinished' : 'resumed'}` : duty;
  const title = todo_id === PLAN ? kind : `${todo_id} (${kind})`;
  say(`${title}: ${oneLine(primary_action, LINE_COLUMNS)}`);
  if (is_lost || view !== 'full_summary') return;
  say('Its constraints do not fit a TurnEnvelope, so the agent gets the full summary.');
}
