import type { Command } from 'commander';
import type { PartFlags, PartAction } from './parts.js';
import {
  commaList,
  count,
  group,
  lowerCase,
  onGoal,
  withFence,
  withGuards,
  withScope,
  type GoalOptions,
} from './flags.js';

const MOVES = [
  ['done', 'close a todo as done'],
  ['defer', 'close a todo without doing it'],
  ['block', 'set a todo aside until it is reopened'],
  ['reopen', 'open a blocked todo again'],
] as const;

/** `subject` is the command's one argument: a text, or an id. */
function perform(action: PartAction): (subject: string, flags: PartFlags) => Promise<void> {
  return async (subject, flags) => {
    const { change } = await import('./parts.js');
    process.exitCode = await change(action, subject, flags);
  };
}

function addList(parent: Command, part: 'todos' | 'gates' | 'leases'): void {
  onGoal(parent, 'list', `list the ${part}`, `${parent.name()} list`).action(
    async (flags: GoalOptions) => {
      const { listPart } = await import('./parts.js');
      process.exitCode = await listPart(part, flags);
    },
  );
}

function withTodoTerms(command: Command): Command {
  return command
    .option('--check <command>', 'a command that must succeed before a turn may close it')
    .option('--priority <P0|P1|P2>', 'P0 goes first', (text) => text.trim().toUpperCase());
}

export function addTodoCommands(goal: Command): void {
  const add = "todo add 'Fix the parser' --scope src/parser --check 'npm test'";
  const todo = group(goal, 'todo', 'add, claim and close todos', add);
  const classes = 'advancement_task, continuous_monitor, user_action or blocker';
  withGuards(withScope(withTodoTerms(onGoal(todo, 'add <text>', 'add a todo', add)), "the goal's"))
    .option('--after <todos>', 'todos that must be closed first', commaList)
    .option('--needs <programs>', 'programs that it needs on PATH', commaList)
    .option('--exclude <agents>', 'agents that may not work on it', commaList)
    .option('--every-seconds <n>', 'make it a monitor, which is due again so often', count)
    .option('--class <class>', classes, lowerCase)
    .option('--blocks <todos>', 'what a blocker or a user action holds', commaList)
    .action(perform('add'));
  addList(todo, 'todos');
  withTodoTerms(onGoal(todo, 'update <todo>', 'change a todo', "todo update t1 --check 'make'"))
    .option('--text <text>', 'what is to be done')
    .action(perform('update'));
  withFence(
    onGoal(todo, 'claim <todo>', 'keep a todo for one agent', 'todo claim t1 --agent-id ada'),
  ).action(perform('claim'));
  withFence(onGoal(todo, 'unclaim <todo>', 'clear a claim, or pass it on', 'todo unclaim t1'))
    .option('--to <agent>', 'who gets the claim')
    .action(perform('unclaim'));
  for (const [verb, description] of MOVES) {
    withFence(onGoal(todo, `${verb} <todo>`, description, `todo ${verb} t1`))
      .option('--note <text>', 'why')
      .action(perform(verb));
  }
}

export function addGateCommands(goal: Command): void {
  const open = "gate open 'Publish the release?' --blocks t3";
  const gate = group(goal, 'gate', 'hold work until you have decided', open);
  onGoal(gate, 'open <question>', 'hold todos behind a question', open)
    .alias('add')
    .option('--blocks <todos>', 'what it holds (default: all work)', commaList)
    .action(perform('open'));
  addList(gate, 'gates');
  onGoal(gate, 'approve <gate>', 'let the work go on', "gate approve g1 --note 'Use port 8080'")
    .option('--note <text>', 'your answer, which binds the work that was held')
    .action(perform('approve'));
  onGoal(gate, 'reject <gate>', 'keep the work blocked', 'gate reject g1')
    .option('--note <text>', 'why')
    .action(perform('reject'));
}

export function addLeaseCommands(goal: Command): void {
  const acquire = 'lease acquire t1 --agent-id ada --key run-7 --scope src/parser';
  const fence = 't1 --agent-id ada --key run-7 --expected-version 1';
  const lease = group(goal, 'lease', 'give one execution a todo and its paths', acquire);
  const ttl = ['--ttl-seconds <n>', 'how long it lasts (at first 45 minutes)', count] as const;
  withScope(onGoal(lease, 'acquire <todo>', 'take a lease', acquire), "the todo's")
    .option('--agent-id <name>', 'who takes it')
    .option('--key, --idempotency-key <key>', 'names this execution (default: a new one)')
    .option(...ttl)
    .action(perform('acquire'));
  addList(lease, 'leases');
  withFence(onGoal(lease, 'renew <todo>', 'make a lease last longer', `lease renew ${fence}`))
    .option(...ttl)
    .action(perform('renew'));
  const transfer = `lease transfer ${fence} --to bob --new-key run-8`;
  withFence(onGoal(lease, 'transfer <todo>', 'pass a lease on', transfer))
    .requiredOption('--to <agent>', 'who gets it')
    .requiredOption('--new-key <key>', "names that agent's execution")
    .option(...ttl)
    .action(perform('transfer'));
  withFence(onGoal(lease, 'release <todo>', 'give a lease up', `lease release ${fence}`)).action(
    perform('release'),
  );
}
