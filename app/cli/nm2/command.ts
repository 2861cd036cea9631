// `lilith nm2`: measure long-term memory, with scenarios or with data sets.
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
  addRecall(nm2);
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

function addRecall(nm2: Command): void {
  const add = (name: string, description: string, file: string): Command =>
    nm2
      .command(name)
      .description(description)
      .argument('<file>', file)
      .option('--json', 'print the result as JSON');
  add(
    'locomo',
    'measure how much evidence from long chats is found, and reaches the prompt',
    "conversations in LoCoMo's JSON format",
  )
    .addHelpText('after', example('lilith nm2 locomo locomo10.json'))
    .action(lazy(async () => (await import('./recall.js')).nm2Locomo));
  add(
    'preferences',
    'measure how often a stated preference reaches the prompt',
    'JSON Lines with a preference and a question each',
  )
    .addHelpText('after', example('lilith nm2 preferences preferences.jsonl'))
    .action(lazy(async () => (await import('./recall.js')).nm2Preferences));
  add(
    'everyday',
    'measure whether everyday facts reach the prompt',
    'JSON with facts to tell and questions to ask',
  )
    .option('--among <file>', 'also store these preferences, so that the memory does not fit whole')
    .addHelpText('after', example('lilith nm2 everyday everyday.json'))
    .action(lazy(async () => (await import('./recall.js')).nm2Everyday));
}
