import type { Command } from 'commander';
import type { RunFlags } from './run.js';
import type { CreateFlags, ShouldRunFlags, TermsFlags } from './goal.js';
import { collect, wholeNumber } from '../flags.js';
import {
  commaList,
  count,
  goalCommand,
  group,
  lowerCase,
  onGoal,
  withGuards,
  withScope,
  type GoalOptions,
} from './flags.js';
import { addGateCommands, addLeaseCommands, addTodoCommands } from './parts-command.js';

const DEFAULT_TURN_LEASE_SECONDS = 300;

const actions = (): Promise<typeof import('./goal.js')> => import('./goal.js');

/** The goal may be named by an argument, or by `--goal-id`. */
function named<Flags extends GoalOptions>(
  act: (flags: Flags) => Promise<number>,
): (goalId: string | undefined, flags: Flags) => Promise<void> {
  return async (goalId, flags) => {
    process.exitCode = await act({ ...flags, goalId: goalId ?? flags.goalId });
  };
}

export function addGoalCommands(program: Command): void {
  const create = "create 'Make the tests pass' --check 'npm test'";
  const goal = group(program, 'goal', 'work towards a goal, turn by turn', create);

  withTerms(withScope(goalCommand(goal, 'create <objective>', 'set a goal', create), 'the folder'))
    .option('--goal-id <id>', 'its name (default: made from the objective)')
    .option('--folder <dir>', 'where the work is done', '.')
    .option('--handoff-mode <mode>', 'legacy, soft_claim or hard_lease', lowerCase)
    .action(async (objective: string, flags: CreateFlags) => {
      process.exitCode = await (await actions()).create(objective, flags);
    });

  onGoal(goal, 'run [goal]', 'plan and work until a gate, a block, the quota or the end', 'run')
    .option('--agent-id <name>', 'who works', 'lilith')
    .option('--config <file>', 'an agent-config.yml, whose agent does the work')
    .option('--max-turns <n>', 'stop after so many turns', wholeNumber(1, 1e9))
    .option(
      '--lease-seconds <n>',
      'how long others wait for a turn whose process has died',
      wholeNumber(1, 86_400),
      DEFAULT_TURN_LEASE_SECONDS,
    )
    .option('--full-decision', 'show the agent the full decision, in place of the TurnEnvelope')
    .action(named<RunFlags>(async (flags) => (await import('./run.js')).run(flags)));

  onGoal(goal, 'status [goal]', 'show its todos, gates, leases and quota', 'status').action(
    named<GoalOptions>(async (flags) => (await actions()).status(flags)),
  );

  const shouldRun = 'should-run --turn-envelope';
  onGoal(goal, 'should-run [goal]', 'print the decision on the next turn, as JSON', shouldRun)
    .option('--agent-id <name>', 'who would work', 'lilith')
    .option('--turn-envelope', 'print what the agent would see, with its sizes and signature')
    .action(named<ShouldRunFlags>(async (flags) => (await actions()).shouldRun(flags)));

  addTodoCommands(goal);
  addGateCommands(goal);
  addLeaseCommands(goal);

  const update = 'change its terms; a list replaces the old one';
  withTerms(onGoal(goal, 'update [goal]', update, 'update --quota 100')).action(
    named<TermsFlags>(async (flags) => (await actions()).update(flags)),
  );

  goalCommand(goal, 'list', 'list the goals', 'list').action(async (flags: GoalOptions) => {
    process.exitCode = await (await actions()).list(flags);
  });

  onGoal(goal, 'delete [goal]', 'erase a goal and its transcripts', 'delete tidy-docs').action(
    named<GoalOptions>(async (flags) => (await actions()).remove(flags)),
  );
}

function withTerms(command: Command): Command {
  return withGuards(command)
    .option('--check <command>', 'a command that must succeed before the goal is complete')
    .option('--read <file>', 'a file that every turn must read first; may be repeated', collect)
    .option('--stop-when <condition>', 'when an agent should stop and say so')
    .option('--agents <names>', 'the only agents that may work (default: any)', commaList)
    .option('--quota <turns>', 'validated turns in each window (at first 50)', count)
    .option('--quota-window-seconds <n>', "the window's length (at first a day)", count);
}
