import type { Command } from 'commander';
import type { HygieneOptions } from './hygiene.js';
import { example, natsOption, wholeNumber } from '../flags.js';

const DEFAULT_ROWS = 100;
const MAX_ROWS = 1_000_000;

export function addHistoryCommands(program: Command): void {
  const usage = example('lilith history trajectory-hygiene --goal-id tidy-docs --limit 50');
  program
    .command('history')
    .description('audit the compact history of a goal or a run')
    .addHelpText('after', usage)
    .command('trajectory-hygiene')
    .description('show how much of a history is real work, and how that is changing')
    .option('--goal-id <id>', 'a goal')
    .option('--run-id <id>', 'a GAIA or NM2 run')
    .option('--limit <n>', 'the rows in each window', wholeNumber(1, MAX_ROWS), DEFAULT_ROWS)
    .addOption(natsOption())
    .option('--json', 'print the ratios as JSON')
    .addHelpText('after', usage)
    .action(async (options: HygieneOptions) => {
      const { trajectoryHygiene } = await import('./hygiene.js');
      await trajectoryHygiene(options);
    });
}
