import {
  Client,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type FetchLike,
  type Tool as Offer,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { fetch, type RequestInit } from 'undici';
import { firstCauseOf, messageOf } from '../../../protocol/errors.js';
import type { McpServer } from '../../../protocol/mcp.js';
import { trustedRoute } from '../../http/dispatchers.js';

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

/**
 * Opens with `initialize`, and asks for a newer revision only if that is refused, as it is from
 * 2026-07-28 on. The other order would make some older programs quit or hang.
 */
export function connect(server: McpServer, options: ConnectOptions): Promise<Connection> {
  return open(server, options, 'legacy').catch((error: unknown) => {
    if (!(error instanceof Error && isRefusal(error.cause))) throw error;
    return open(server, options, 'auto');
  });
}

function isRefusal(error: unknown): boolean {
  return error instanceof ProtocolError || isBadRequest(error);
}

/** For a lost session the specification says 404, and many servers 400. */
function isBadRequest(error: unknown): boolean {
  return error instanceof SdkHttpError && (error.status === 404 || error.status === 400);
}

async function open(
  server: McpServer,
  options: ConnectOptions,
  mode: 'legacy' | 'auto',
): Promise<Connection> {
  const timeoutMs = (server.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const client = new Client(
    { name: 'lilith', version: options.version },
    { versionNegotiation: { mode }, listMaxPages: MAX_PAGES },
  );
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
    const hasLostSession = (error: unknown): boolean =>
      client.getProtocolEra() === 'legacy' && isBadRequest(error);
    return { client, offers: await listOffers(client, timeoutMs), timeoutMs, hasLostSession };
  } catch (cause) {
    await client.close();
    throw new Error(`${messageOf(firstCauseOf(cause))} ${lastWords()}`.trim(), { cause });
  }
}

/** Given its own class, the SDK would start a second copy of the program to ask for its revision. */
class Program extends StdioClientTransport {}

const fetchByRoute: FetchLike = (url, init) =>
  fetch(url, { ...(init as RequestInit), dispatcher: trustedRoute });

function transportTo(server: McpServer): Transport {
  if ('command' in server) {
    const { command, args, env, cwd } = server;
    return new Program({ command, args, env, cwd, stderr: 'pipe' });
  }
  const Web = server.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Web(new URL(server.url), {
    requestInit: { headers: server.headers },
    fetch: fetchByRoute,
  });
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
  const { tools } = await client.listTools(undefined, { timeout });
  if (tools.length > MAX_TOOLS) throw new Error(`It lists more than ${MAX_TOOLS} tools.`);
  return tools;
}
