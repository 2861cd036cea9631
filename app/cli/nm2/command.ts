// `lilith nm2`: measure long-term memory, with scenarios or with LoCoMo.
import { Option, type Command } from 'commander';
import { LIMITS } from '../../settings/limits.js';
import { example, lazy, toolNames, wholeNumber } from '../flags.js';
import { addCancelCommand, addReportCommand, addSessionOptions } from '../runs/command.js';

export function addNm2Commands(program: Command): void {
  const nm2 = program.command('nm2').description('measure long-term memory');
  nm2.addHelpText('after', example('lilith nm2 run cross_session_recall --arm both'));
  addRun(nm2);
  addReportCommand(nm2, 'summary.json').action(
    lazy(async () => (await import('./report.js')).nm2Report),
  );
  addCancelCommand(nm2);
  addLocomo(nm2);
  nm2
    .command('embed')
    .description('fetch the embedding model now, and give every record its vector')
    .addHelpText('after', example('lilith nm2 embed'))
    .action(lazy(async () => (await import('./embed.js')).nm2Embed));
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
    .option(
      '--tools <a,b>',
      'more tools: read_file, write_file, list_files, run_shell, fetch_url',
      toolNames,
    )
    .option('--allow-unconfined', "run the model's commands even if no sandbox works")
    .addOption(
      new Option(
        '--target <url>',
        'test the memory of an outside NM2 server; its token is LILITH_TARGET_TOKEN',
      ).conflicts('maxCost'),
    )
    .option('--target-model <name>', 'the model to ask that server for (default: lilith)')
    .addOption(
      new Option(
        '--target-sessions',
        'that server has one memory: save it, play one trial at a time, and put it back',
      ).conflicts('concurrency'),
    );
  addSessionOptions(run, ['target', 'allowUnconfined'])
    .option('--json', 'print summary.json')
    .addHelpText('after', example('lilith nm2 run conflict_update ./my-scenarios --repeat 5'))
    .action(lazy(async () => (await import('./run.js')).nm2Run));
}

function addLocomo(nm2: Command): void {
  nm2
    .command('locomo')
    .description("measure the memory's recall of evidence turns, with no chat model")
    .argument('<file>', "conversations in LoCoMo's JSON format")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith nm2 locomo locomo10.json'))
    .action(lazy(async () => (await import('./locomo.js')).nm2Locomo));
}
