import { Command } from 'commander';
import { VERSION } from '../settings/version.js';
import { addApprovalsCommands } from './approvals/command.js';
import { addChatCommands } from './chat/command.js';
import { addClusterCommands } from './cluster/command.js';
import { addDoctorCommand } from './doctor/command.js';
import { example, pluginOption } from './flags.js';
import { addGaiaCommands } from './gaia/command.js';
import { addGoalCommands, addHistoryCommands } from './goal/command.js';
import { addHeuristicsCommands } from './heuristics/command.js';
import { addNm2Commands } from './nm2/command.js';
import { runProgram } from './program.js';
import { addForkCommand, addReplayCommand } from './replay/command.js';
import { addRunsCommands } from './runs/command.js';
import { addSchedulesCommands } from './schedules/command.js';
import { addMcpCommands, addServeCommand } from './serve/command.js';
import { addSkillsCommands } from './skills/command.js';
import { addStoreCommands } from './store/command.js';
import type { ToolRunOptions } from './tool/run.js';
import { addTrustCommands } from './trust/command.js';

function addToolCommands(program: Command): void {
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
    .action(async (name: string, json: string, options: ToolRunOptions) => {
      const { toolRun } = await import('./tool/run.js');
      process.exitCode = await toolRun(name, json, options);
    });
}

const program = new Command('lilith')
  .description('A durable actor runtime for LLM agents')
  .version(VERSION)
  .addHelpText('after', example('lilith gaia run'))
  .exitOverride();
addGaiaCommands(program);
addHeuristicsCommands(program);
addNm2Commands(program);
addChatCommands(program);
addApprovalsCommands(program);
addSkillsCommands(program);
addSchedulesCommands(program);
addTrustCommands(program);
addGoalCommands(program);
addHistoryCommands(program);
addMcpCommands(program);
addServeCommand(program);
addRunsCommands(program);
addReplayCommand(program);
addForkCommand(program);
addStoreCommands(program);
addClusterCommands(program);
addToolCommands(program);
addDoctorCommand(program);

await runProgram(program);
