import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Tool as Offer } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../protocol/errors.js';
import type { McpServer } from '../../protocol/mcp.js';

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_TOOLS = 1000;
const MAX_PAGES = 100;
const KEPT_STDERR_CHARS = 500;

export interface Connection {
  client: Client;
  offers: Offer[];
  timeoutMs: number;
  hasLostSession(error: unknown): boolean;
}

export interface ConnectOptions {
  version: string;
  /** A thread that is terminated cannot end the programs that it started, so its process must. */
  onProgram(pid: number, isRunning: boolean): void;
  onClose(): void;
}

export async function connect(server: McpServer, options: ConnectOptions): Promise<Connection> {
  const timeoutMs = (server.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const client = new Client({ name: 'lilith', version: options.version });
  const transport = transportTo(server);
  const lastWords = keepStderr(transport);
  try {
    await client.connect(transport, { timeout: timeoutMs });
    const pid = transport instanceof StdioClientTransport ? transport.pid : null;
    if (pid) options.onProgram(pid, true);
    client.onclose = () => {
      if (pid) options.onProgram(pid, false);
      options.onClose();
    };
    // Over SSE, a session lasts only as long as its stream.
    client.onerror = (error) => void (error instanceof SseError && client.close());
    return { client, offers: await listOffers(client, timeoutMs), timeoutMs, hasLostSession };
  } catch (cause) {
    await client.close();
    const why = cause instanceof Error && cause.cause ? cause.cause : cause;
    throw new Error(`${messageOf(why)} ${lastWords()}`.trim(), { cause });
  }
}

/** The specification says 404, and many servers 400. */
function hasLostSession(error: unknown): boolean {
  return error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
}

function transportTo(server: McpServer): Transport {
  if ('command' in server) {
    const { command, args, env, cwd } = server;
    return new StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' });
  }
  const Web = server.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Web(new URL(server.url), { requestInit: { headers: server.headers } });
}

/** A server's log stays off the user's terminal. Its end explains a failed start. */
function keepStderr(transport: Transport): () => string {
  let kept = '';
  if (transport instanceof StdioClientTransport) {
    transport.stderr?.on('data', (bytes) => (kept = (kept + bytes).slice(-KEPT_STDERR_CHARS)));
  }
  return () => kept;
}

async function listOffers(client: Client, timeout: number): Promise<Offer[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const offers: Offer[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES && offers.length <= MAX_TOOLS; page++) {
    const { tools, nextCursor } = await client.listTools({ cursor }, { timeout });
    offers.push(...tools);
    cursor = nextCursor;
    if (cursor === undefined && offers.length <= MAX_TOOLS) return offers;
  }
  throw new Error(
    `It lists more than ${MAX_TOOLS} tools, or more than ${MAX_PAGES} pages of them.`,
  );
}
