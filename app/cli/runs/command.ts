import type { Command } from 'commander';
import type { RemoveOptions } from './runs.js';
import { decimal, example, LIMITS, natsOption } from '../flags.js';
import type { RunsOptions } from './with-runs.js';

export function addRunsCommands(program: Command): void {
  const runs = program.command('runs').description('list and remove runs');
  runs.addHelpText('after', example('lilith runs list'));
  runs
    .command('list')
    .description('list the runs, newest first')
    .addOption(natsOption())
    .option('--json', 'print the list as JSON')
    .addHelpText('after', example('lilith runs list --json'))
    .action(async (options: RunsOptions) => {
      const { runsList } = await import('./runs.js');
      await runsList(options);
    });
  runs
    .command('rm')
    .description("erase runs: their journals, stored files, workspaces and this machine's report")
    .argument('[run-id...]')
    .option(
      '--older-than <days>',
      'every run that finished longer ago than this',
      decimal(0, LIMITS.ageDays),
    )
    .addOption(natsOption())
    .option('--json', 'print the ids as JSON')
    .addHelpText('after', example('lilith runs rm first second'))
    .action(async (runIds: string[], options: RemoveOptions) => {
      const { runsRemove } = await import('./runs.js');
      await runsRemove(runIds, options);
    });
}
