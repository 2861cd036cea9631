// `lilith trust`, and the question that any command asks when a folder's settings need trust.
import type { Command } from 'commander';
import { example, lazy } from '../flags.js';

export function addTrustCommands(program: Command): void {
  const trust = program
    .command('trust')
    .description("let a folder's own settings choose endpoints, use your keys and start programs")
    .addHelpText('after', example('lilith trust'));
  trust
    .command('add', { isDefault: true })
    .description("trust a folder's settings as they are now, but not the folders inside it")
    .argument('[folder]', 'the folder', '.')
    .option('--config <file>', 'also an agent file of the folder that has another name')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith trust add ~/projects/site'))
    .action(lazy(async () => (await import('./trust.js')).trustAdd));
  trust
    .command('list')
    .description('list the folders that you trust')
    .option('--json', 'print them as JSON')
    .addHelpText('after', example('lilith trust list'))
    .action(lazy(async () => (await import('./trust.js')).trustList));
  trust
    .command('remove')
    .description('stop trusting a folder')
    .argument('[folder]', 'the folder', '.')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith trust remove ~/projects/site'))
    .action(lazy(async () => (await import('./trust.js')).trustRemove));
}
