import type { Command } from 'commander';
import { example, natsOption } from '../flags.js';
import type { RunsOptions } from '../runs/with-runs.js';

export function addReplayCommand(program: Command): void {
  program
    .command('replay')
    .description('run a finished run again from its journals, with no model, and show what differs')
    .argument('<run-id>')
    .addOption(natsOption())
    .option('--json', 'print the comparison as JSON')
    .addHelpText('after', example('lilith replay first'))
    .action(async (runId: string, options: RunsOptions) => {
      const { replay } = await import('./replay.js');
      process.exitCode = await replay(runId, options);
    });
}
