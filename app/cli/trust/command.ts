import type { Command } from 'commander';
import { example } from '../flags.js';

type Action = 'trustAdd' | 'trustRemove';

const run = (action: Action) => async (folder: string, options: { json?: boolean }) =>
  (await import('./trust.js'))[action](folder, options);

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
    .action(run('trustAdd'));
  trust
    .command('list')
    .description('list the folders that you trust')
    .option('--json', 'print them as JSON')
    .addHelpText('after', example('lilith trust list'))
    .action(async (options: { json?: boolean }) => (await import('./trust.js')).trustList(options));
  trust
    .command('remove')
    .description('stop trusting a folder')
    .argument('[folder]', 'the folder', '.')
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith trust remove ~/projects/site'))
    .action(run('trustRemove'));
}
