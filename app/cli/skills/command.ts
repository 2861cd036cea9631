// `lilith skills`: list and run skills, or serve them over NATS.
import type { Command } from 'commander';
import {
  configOption,
  example,
  lazy,
  natsOption,
  toolNames,
  userOption,
  waitOption,
} from '../flags.js';

const REMOTE_HELP = 'use the skills that are served on these NATS servers';

export function addSkillsCommands(program: Command): void {
  const skills = program
    .command('skills')
    .description('find, run and serve the agents that are registered as skills')
    .addHelpText('after', example('lilith skills list'));

  skills
    .command('list')
    .description('list the skills, or those that fit a query')
    .argument('[query]', 'in English or Chinese')
    .addOption(configOption())
    .addOption(natsOption(REMOTE_HELP).conflicts('config'))
    .option('--json', 'print them as JSON')
    .addHelpText('after', example("lilith skills list 'read a paper'"))
    .action(lazy(async () => (await import('./skills.js')).listSkills));

  skills
    .command('run')
    .description('give one skill a task in the current folder')
    .argument('<skill>')
    .argument('<task>')
    .option('--id <id>', 'with the same task, user and folder: resume the run, or print its answer')
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addOption(natsOption(REMOTE_HELP).conflicts(['config', 'user', 'waitForApproval']))
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', example("lilith skills run research-pipeline 'arXiv:1706.03762' --id r1"))
    .action(lazy(async () => (await import('./skills.js')).runSkill));

  skills
    .command('serve')
    .description('answer requests for skills over NATS, working in the current folder')
    .option('--only <a,b>', 'offer only these', toolNames)
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addOption(natsOption('the NATS servers (default: NATS_URL)'))
    .addHelpText('after', example('lilith skills serve --only code-agent,web-agent'))
    .action(lazy(async () => (await import('./skills.js')).serveSkillsOnNats));
}
