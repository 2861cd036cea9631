import type { Command } from 'commander';
import { example } from './flags.js';

export function addStoreCommands(program: Command): void {
  const usage = example('lilith store compact');
  program
    .command('store')
    .description("look after this machine's store")
    .addHelpText('after', usage)
    .command('compact')
    .description('rewrite the store, so that nothing of erased users and runs is left in its file')
    .option('--json', 'print the sizes as JSON')
    .addHelpText('after', usage)
    .action(async (options: { json?: boolean }) => {
      const { storeCompact } = await import('./commands/store.js');
      await storeCompact(options);
    });
}
