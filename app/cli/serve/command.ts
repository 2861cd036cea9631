// `lilith serve` and `lilith mcp`, which start the HTTP server and the MCP server.
import { InvalidArgumentError, type Command } from 'commander';
import { LIMITS } from '../../settings/limits.js';
import {
  collect,
  configOption,
  example,
  lazy,
  natsOption,
  userOption,
  waitOption,
  wholeNumber,
} from '../flags.js';

/** The port of NM2's own server. */
const DEFAULT_PORT = 8766;

export function addMcpCommands(program: Command): void {
  program
    .command('mcp')
    .description('offer skills, memory and goals to an MCP host, over standard input and output')
    .addOption(configOption())
    .addOption(userOption())
    .addOption(waitOption())
    .addHelpText('after', example('lilith mcp --user ada'))
    .action(lazy(async () => (await import('./mcp.js')).serveMcp));
}

/** An empty host would mean every address. */
function hostName(text: string): string {
  const name = text.trim().replace(/^\[(.*)\]$/, '$1');
  if (/^([\w.-]+|[\da-f.]*:[\da-f.]*:[\da-f.:]*)$/i.test(name)) return name;
  throw new InvalidArgumentError('It must be a name or an address, with no scheme or port.');
}

function headerName(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError("It must be a header's name, such as X-Forwarded-User.");
}

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('serve the console, and memory to any HTTP or OpenAI client; fire schedules')
    .option('--host <address>', 'the address to listen on', hostName, '127.0.0.1')
    .option('--port <n>', '0 picks a free one', wholeNumber(0, LIMITS.port), DEFAULT_PORT)
    .option(
      '--allow-host <name>',
      'another name that clients reach it by; may be repeated',
      (name, earlier?: string[]) => collect(hostName(name), earlier),
    )
    .option('--user <name>', 'for one person: whose memory a request uses if it names nobody')
    .option('--user-header <name>', 'a header that names the user', headerName)
    .addOption(natsOption())
    .addHelpText(
      'after',
      '\nClients send LILITH_TOKEN as their key. If it is not set, one is made.',
    )
    .addHelpText('after', example('LILITH_TOKEN=$(openssl rand -hex 24) lilith serve --port 8766'))
    .action(lazy(async () => (await import('./serve.js')).serve));
}
