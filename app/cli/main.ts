import { Command } from 'commander';
import { VERSION } from '../version.js';
import type { ToolRunOptions } from './commands/tool-run.js';
import { addApprovalsCommands } from './approvals.js';
import { addChatCommands } from './chat.js';
import { addClusterCommands } from './cluster.js';
import { addDoctorCommand } from './doctor.js';
import { example, pluginOption } from './flags.js';
import { addForkCommand } from './fork.js';
import { addGaiaCommands } from './gaia.js';
import { addGoalCommands } from './goal.js';
import { addHeuristicsCommands } from './heuristics.js';
import { addHistoryCommands } from './history.js';
import { addMcpCommands } from './mcp.js';
import { addNm2Commands } from './nm2.js';
import { runProgram } from './program.js';
import { addReplayCommand } from './replay.js';
import { addRunsCommands } from './runs.js';
import { addSchedulesCommands } from './schedules.js';
import { addServeCommand } from './serve.js';
import { addSkillsCommands } from './skills.js';
import { addStoreCommands } from './store.js';
import { addTrustCommands } from './trust.js';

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
      const { toolRun } = await import('./commands/tool-run.js');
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
