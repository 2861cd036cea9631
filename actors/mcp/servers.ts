import { fingerprint } from '../../protocol/codec.js';
import { messageOf } from '../../protocol/errors.js';
import type { McpServer } from '../../protocol/mcp.js';
import type { McpTools } from '../../protocol/skills.js';
import type { AssistantTool } from '../skills/tool.js';
import type { Connection, ConnectOptions } from './connect.js';
import { mcpTool } from './tool.js';

/** What providers allow in a tool's name. */
const MAX_NAME_CHARS = 64;
const NOT_IN_A_NAME = /[^\w-]/g;
const SUFFIX_CHARS = 6;

interface Options extends Omit<ConnectOptions, 'onClose'> {
  warn(warning: string): void;
}

/** Starts each server when its tools are first wanted, and again if it has gone. */
export class McpServers {
  private readonly connections = new Map<string, Promise<Connection>>();

  constructor(
    private readonly servers: Record<string, McpServer>,
    private readonly options: Options,
  ) {}

  /** A tool keeps its own name unless that is taken. A server that fails is a warning. */
  async toolsFor(wanted: readonly McpTools[], taken: readonly string[]): Promise<AssistantTool[]> {
    const names = new Set(taken);
    const offered = await Promise.all(wanted.map((tools) => this.offersOf(tools)));
    return wanted.flatMap(({ server }, index) => {
      const autoApprove = this.servers[server]?.autoApprove ?? [];
      const source = { server, autoApprove, connection: () => this.connectionTo(server) };
      return (offered[index] ?? []).map((offer) => {
        const name = freeName(server, offer.name, names);
        names.add(name);
        return mcpTool(name, offer, source);
      });
    });
  }

  private async offersOf({ server, only }: McpTools): Promise<Connection['offers']> {
    try {
      const { offers } = await this.connectionTo(server);
      const lacking = only?.filter((name) => !offers.some((offer) => offer.name === name)) ?? [];
      if (lacking.length > 0) {
        this.options.warn(`The MCP server ${server} has no tool named ${lacking.join(' or ')}.`);
      }
      return offers.filter(({ name }) => only?.includes(name) ?? true);
    } catch (error) {
      this.options.warn(`The MCP server ${server} cannot be used. ${messageOf(error)}`);
      return [];
    }
  }

  private connectionTo(name: string): Promise<Connection> {
    const connection = this.connections.get(name) ?? this.open(name);
    this.connections.set(name, connection);
    return connection;
  }

  private async open(name: string): Promise<Connection> {
    const forget = (): void => void this.connections.delete(name);
    const { connect } = await import('./connect.js');
    try {
      const server = this.servers[name];
      if (!server) throw new Error('It is no longer in the settings.');
      return await connect(server, { ...this.options, onClose: forget });
    } catch (error) {
      forget();
      throw error;
    }
  }
}

function freeName(server: string, tool: string, taken: ReadonlySet<string>): string {
  const [plain, prefixed] = [tool, `${server}_${tool}`].map((name) =>
    name.replace(NOT_IN_A_NAME, '_'),
  ) as [string, string];
  const isFree = (name: string): boolean => name.length <= MAX_NAME_CHARS && !taken.has(name);
  const suffix = fingerprint(server, tool).slice(0, SUFFIX_CHARS);
  return [plain, prefixed].find(isFree) ?? plain.slice(0, MAX_NAME_CHARS - SUFFIX_CHARS) + suffix;
}
