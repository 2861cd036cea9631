// `lilith heuristics`: import, export and report on the rules that runs apply and learn.
import type { Command } from 'commander';
import { example, lazy, natsOption } from '../flags.js';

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
    .action(lazy(async () => (await import('./heuristics.js')).heuristicsImport));
  heuristics
    .command('export')
    .description('print every rule and its record, as JSON for import and --heuristics')
    .addOption(natsOption())
    .option('--json', 'changes nothing: an export is always JSON')
    .addHelpText('after', example('lilith heuristics export > rules.json'))
    .action(lazy(async () => (await import('./heuristics.js')).heuristicsExport));
  heuristics
    .command('report')
    .description("show each rule's health")
    .addOption(natsOption())
    .option('--json', 'print the report as JSON')
    .addHelpText('after', example('lilith heuristics report --json'))
    .action(lazy(async () => (await import('./heuristics.js')).heuristicsReport));
}
