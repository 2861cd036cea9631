import type { Command } from 'commander';
import type { ListOptions, RunOptions, ServeOptions } from './skills.js';
import { configOption, example, natsOption, toolNames, userOption, waitOption } from '../flags.js';

const ELSEWHERE = 'use the skills that are served on these NATS servers';

export function addSkillsCommands(program: Command): void {
  const commands = (): Promise<typeof import('./skills.js')> => import('./skills.js');
  const skills = program
    .command('skills')
    .description('find, run and serve the agents that are registered as skills')
    .addHelpText('after', example('lilith skills list'));

  skills
    .command('list')
    .description('list the skills, or those that fit a query')
    .argument('[query]', 'in English or Chinese')
    .addOption(configOption())
    .addOption(natsOption(ELSEWHERE).conflicts('config'))
    .option('--json', 'print them as JSON')
    .addHelpText('after', example("lilith skills list 'read a paper'"))
    .action(async (query: string | undefined, options: ListOptions) => {
      await (await commands()).listSkills(query, options);
    });

  skills
    .command('run')
    .description('give one skill a task in the current folder')
    .argument('<skill>')
    .argument('<task>')
    .option('--id <id>', 'with the same task, user and folder: resume the run, or print its answer')
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addOption(natsOption(ELSEWHERE).conflicts(['config', 'user', 'waitForApproval']))
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', example("lilith skills run research-pipeline 'arXiv:1706.03762' --id r1"))
    .action(async (skill: string, task: string, options: RunOptions) => {
      process.exitCode = await (await commands()).runSkill(skill, task, options);
    });

  skills
    .command('serve')
    .description('answer requests for skills over NATS, working in the current folder')
    .option('--only <a,b>', 'offer only these', toolNames)
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addOption(natsOption('the NATS servers (default: NATS_URL)'))
    .addHelpText('after', example('lilith skills serve --only code-agent,web-agent'))
    .action(async (options: ServeOptions) => {
      await (await commands()).serveSkillsOnNats(options);
    });
}
