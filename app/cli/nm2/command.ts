import { Option, type Command } from 'commander';
import { example, LIMITS, wholeNumber } from '../flags.js';
import { addCancelCommand, addReportCommand, addSessionOptions } from '../runs/command.js';
import type { ScenarioRunOptions } from './run.js';

export function addNm2Commands(program: Command): void {
  const nm2 = program.command('nm2').description('measure long-term memory');
  nm2.addHelpText('after', example('lilith nm2 run cross_session_recall --arm both'));
  for (const add of [addRun, addReport, addCancelCommand, addLocomo]) add(nm2);
}

function addRun(nm2: Command): void {
  const run = nm2
    .command('run')
    .description('play scenarios with memory on and off, and write a report')
    .argument('[scenario...]', 'a shipped name, a file or a folder (default: all that are shipped)')
    .optionsGroup('What is measured:')
    .addOption(
      new Option('--arm <arm>', 'whether memory is on')
        .choices(['on', 'off', 'both'])
        .default('both'),
    )
    .option('--repeat <k>', 'play each scenario k times', wholeNumber(1, LIMITS.repeat), 1)
    .addOption(
      new Option(
        '--target <url>',
        'test an OpenAI-compatible server that has its own memory; its token is LILITH_TARGET_TOKEN',
      ).conflicts('maxCost'),
    )
    .option('--target-model <name>', 'the model to ask that server for (default: lilith)');
  addSessionOptions(run, ['target'])
    .option('--json', 'print summary.json')
    .addHelpText('after', example('lilith nm2 run conflict_update ./my-scenarios --repeat 5'))
    .action(async (scenarios: string[], options: ScenarioRunOptions) => {
      const { nm2Run } = await import('./run.js');
      process.exitCode = await nm2Run({ ...options, scenarios });
    });
}

function addReport(nm2: Command): void {
  addReportCommand(nm2, 'summary.json', async (runId, options) => {
    const { nm2Report } = await import('./report.js');
    return nm2Report(runId, options);
  });
}

function addLocomo(nm2: Command): void {
  nm2
    .command('locomo')
    .description("measure the memory's recall of evidence turns, with no model")
    .argument('<file>', "conversations in LoCoMo's JSON format")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith nm2 locomo locomo10.json'))
    .action(async (file: string, options: { json?: boolean }) => {
      const { nm2Locomo } = await import('./locomo.js');
      await nm2Locomo(file, options);
    });
}
