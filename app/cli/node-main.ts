import { Command, InvalidArgumentError } from 'commander';
import type { NodeOptions } from '../services/node/node.js';
import { EVERY_ROLE, NODE_ROLES } from '../host/roles.js';
import { VERSION } from '../settings/version.js';
import { DEFAULT_CONCURRENCY, LIMITS } from '../settings/limits.js';
import {
  decimal,
  example,
  NATS_SERVERS_HELP,
  natsOption,
  pluginOption,
  replicasOption,
  wholeNumber,
  workersOption,
} from './flags.js';
import { interruptSignal } from './interrupt.js';
import { runProgram } from './program.js';

function roleNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text.toLowerCase().match(/[^\s,]+/g) ?? [])];
}

function listenAddress(text: string): NodeOptions['http'] {
  const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:|:)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port !== undefined && Number(port) <= LIMITS.port) return { host, port: Number(port) };
  throw new InvalidArgumentError('It must be a port, or a host and port such as 0.0.0.0:9464.');
}

const program = new Command('lilith-node')
  .description('Serve a Lilith cluster over NATS JetStream')
  .version(VERSION)
  .requiredOption(
    '--role <roles>',
    `${[...NODE_ROLES, EVERY_ROLE].join(', ')} or a plugin's; separate several with commas`,
    roleNames,
  )
  .option('--strict-roles', 'do not stand in for roles that no live node has')
  .addOption(natsOption(NATS_SERVERS_HELP))
  .option('--data <dir>', 'the data that requests on gaia.run may use (default: the sample)')
  .option(
    '--concurrency <n>',
    'the most tasks in flight on this node',
    wholeNumber(1, LIMITS.concurrency),
    DEFAULT_CONCURRENCY,
  )
  .addOption(workersOption())
  .option(
    '--lease-seconds <n>',
    "how long a silent node keeps its work (default: 30, or the cluster's)",
    decimal(1, LIMITS.leaseSeconds),
  )
  .addOption(replicasOption())
  .option('--allow-unconfined', "run the model's code even if no sandbox works")
  .addOption(pluginOption())
  .option(
    '--http <[host:]port>',
    'serve /healthz, /readyz and /metrics (default host: 127.0.0.1)',
    listenAddress,
  )
  .option(
    '--retention-days <n>',
    'erase runs that finished longer ago (default: keep them)',
    decimal(0, LIMITS.ageDays),
  )
  .addHelpText('after', example('lilith-node --role coordinator --data ./gaia --http 9464'))
  .exitOverride()
  .action(async (options: NodeOptions) => {
    const signal = interruptSignal();
    const { runNode } = await import('../services/node/node.js');
    await runNode(options, signal);
  });

await runProgram(program);
