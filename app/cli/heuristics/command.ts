import type { Command } from 'commander';
import { example, natsOption } from '../flags.js';
import type { RunsOptions } from '../runs/with-runs.js';

export function addHeuristicsCommands(program: Command): void {
  const heuristics = program
    .command('heuristics')
    .description('inspect and edit the rules that runs apply and learn')
    .addHelpText('after', example('lilith heuristics report'));
  heuristics
    .command('import')
    .description("add a file's rules to the library")
    .argument('<file>', 'an export, or a list of rules as JSON, YAML or lines of text')
    .addOption(natsOption())
    .option('--json', 'print the counts as JSON')
    .addHelpText('after', example('lilith heuristics import rules.json'))
    .action(async (file: string, options: RunsOptions) => {
      const { heuristicsImport } = await import('./heuristics.js');
      await heuristicsImport(file, options);
    });
  heuristics
    .command('export')
    .description('print every rule and its record, as JSON for import and --heuristics')
    .addOption(natsOption())
    .option('--json', 'changes nothing: an export is always JSON')
    .addHelpText('after', example('lilith heuristics export > rules.json'))
    .action(async (options: RunsOptions) => {
      const { heuristicsExport } = await import('./heuristics.js');
      await heuristicsExport(options);
    });
  heuristics
    .command('report')
    .description("show each rule's health")
    .addOption(natsOption())
    .option('--json', 'print the report as JSON')
    .addHelpText('after', example('lilith heuristics report --json'))
    .action(async (options: RunsOptions) => {
      const { heuristicsReport } = await import('./heuristics.js');
      await heuristicsReport(options);
    });
}
