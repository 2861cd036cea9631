import type { Command } from 'commander';
import type { McpOptions } from './serve.js';
import { configOption, example, userOption, waitOption } from '../flags.js';

export function addMcpCommands(program: Command): void {
  program
    .command('mcp')
    .description('offer skills, memory and goals to an MCP host, over standard input and output')
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addHelpText('after', example('lilith mcp --user ada'))
    .action(async (options: McpOptions) => {
      const { serveMcp } = await import('./serve.js');
      await serveMcp(options);
    });
}
