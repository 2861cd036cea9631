// `lilith store`: back up, restore and compact the store.
import type { Command } from 'commander';
import { example, lazy } from '../flags.js';

export function addStoreCommands(program: Command): void {
  const backupUsage = example('lilith store backup /backups/lilith-monday');
  const store = program
    .command('store')
    .description("back up, restore or compact this machine's store")
    .addHelpText('after', backupUsage);
  store
    .command('backup')
    .description('copy the home to a new folder, even while it is in use')
    .argument('<folder>', 'a new or empty folder outside the home')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', backupUsage)
    .action(lazy(async () => (await import('./store.js')).storeBackup));
  store
    .command('restore')
    .description('check a backup, and make it the home')
    .argument('<folder>', 'what `lilith store backup` wrote')
    .option('--replace', 'move aside what the home holds now')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith store restore /backups/lilith-monday --replace'))
    .action(lazy(async () => (await import('./store.js')).storeRestore));
  store
    .command('compact')
    .description('rewrite the store, so that nothing of erased users and runs is left in its file')
    .option('--json', 'print the sizes as JSON')
    .addHelpText('after', example('lilith store compact'))
    .action(lazy(async () => (await import('./store.js')).storeCompact));
}
