// `lilith replay` and `lilith fork`: run a stored run again, or continue it from one of its turns.
import type { Command } from 'commander';
import { LIMITS } from '../../settings/limits.js';
import { example, lazy, maxCostOption, natsOption, pluginOption, wholeNumber } from '../flags.js';

export function addForkCommand(program: Command): void {
  program
    .command('fork')
    .description('continue a task from any turn with another model or prompt, as a new run')
    .argument('<run-id>')
    .argument('<task-id>')
    .requiredOption('--at <turn>', 'the first turn to take anew', wholeNumber(1, LIMITS.limit))
    .option('--model <name>', "the agent's model, in place of the one that is set")
    .option('--prompt <text>', "the agent's instructions, in place of the run's")
    .option('--run-id <id>', "the new run's id")
    .option('--force', 'start the fork again if it exists')
    .addOption(maxCostOption())
    .option('--allow-unconfined', 'run code even if no sandbox works')
    .addOption(pluginOption())
    .addOption(natsOption("the original's cluster; the fork runs on this machine"))
    .option('--json', "print the new run's report")
    .addHelpText('after', example('lilith fork first TASK_ID --at 4 --model another-model'))
    .action(lazy(async () => (await import('./fork.js')).fork));
}

export function addReplayCommand(program: Command): void {
  program
    .command('replay')
    .description('run a finished run again from its journals, with no model, and show what differs')
    .argument('<run-id>')
    .addOption(natsOption())
    .option('--json', 'print the comparison as JSON')
    .addHelpText('after', example('lilith replay first'))
    .action(lazy(async () => (await import('./replay.js')).replay));
}
