import type { Command } from 'commander';
import type { InitOptions } from './commands/cluster.js';
import type { RemoveOptions } from './commands/runs.js';
import { decimal, example, natsOption, replicasOption } from './flags.js';
import type { RunsOptions } from './with-runs.js';

const NATS_DEFAULT = 'the NATS servers (default: NATS_URL, or nats://127.0.0.1:4222)';

export function addClusterCommands(program: Command): void {
  const cluster = program
    .command('cluster')
    .description('set up and inspect a cluster of lilith-node processes');
  cluster.addHelpText('after', example('lilith cluster status'));
  cluster
    .command('init')
    .description('make the streams, so that a request can wait for the first node')
    .addOption(natsOption(NATS_DEFAULT))
    .addOption(replicasOption())
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('lilith cluster init --replicas 3'))
    .action(async (options: InitOptions) => {
      const { clusterInit } = await import('./commands/cluster.js');
      process.exitCode = await clusterInit(options);
    });
  cluster
    .command('status')
    .description('show the nodes and the queues, and why any work waits')
    .addOption(natsOption(NATS_DEFAULT))
    .option('--json', 'print the status as JSON')
    .addHelpText('after', example('lilith cluster status --nats nats://127.0.0.1:4222'))
    .action(async (options: RunsOptions) => {
      const { clusterStatus } = await import('./commands/cluster.js');
      process.exitCode = await clusterStatus(options);
    });
}

export function addRunsCommands(program: Command): void {
  const runs = program.command('runs').description('list and remove runs');
  runs.addHelpText('after', example('lilith runs list'));
  runs
    .command('list')
    .description('list the runs, newest first')
    .addOption(natsOption())
    .option('--json', 'print the list as JSON')
    .addHelpText('after', example('lilith runs list --json'))
    .action(async (options: RunsOptions) => {
      const { runsList } = await import('./commands/runs.js');
      process.exitCode = await runsList(options);
    });
  runs
    .command('rm')
    .description("erase runs: their journals, stored files, workspaces and this machine's report")
    .argument('[run-id...]')
    .option('--older-than <days>', 'every run that finished longer ago than this', decimal(0, 1e5))
    .addOption(natsOption())
    .option('--json', 'print the ids as JSON')
    .addHelpText('after', example('lilith runs rm first second'))
    .action(async (runIds: string[], options: RemoveOptions) => {
      const { runsRemove } = await import('./commands/runs.js');
      process.exitCode = await runsRemove(runIds, options);
    });
}
