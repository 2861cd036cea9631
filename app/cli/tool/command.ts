// `lilith tool`: run one tool with no agent.
import type { Command } from 'commander';
import { example, lazy, pluginOption } from '../flags.js';

export function addToolCommands(program: Command): void {
  const usage = example(`lilith tool run read_file '{"path":"report.xlsx"}'`);
  program
    .command('tool')
    .description("try an agent's tools, with no agent")
    .addHelpText('after', usage)
    .command('run')
    .description('run one tool, and print what the model would see')
    .argument('<name>', 'such as read_file, run_python or fetch_url')
    .argument('[json]', "the tool's arguments", '{}')
    .option('--workspace <dir>', 'the folder that the tool may touch', '.')
    .addOption(pluginOption())
    .option('--allow-unconfined', 'run code even if no sandbox works')
    .addHelpText('after', usage)
    .action(lazy(async () => (await import('./run.js')).toolRun));
}
