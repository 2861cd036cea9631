// The MCP client: starts the user's servers on demand, and offers their tools as Lilith's own type.
import { messageOf } from '../../../protocol/errors.js';
import type { McpServer } from '../../../protocol/mcp.js';
import type { McpTools } from '../../../protocol/skills.js';
import type { Tool } from '../tool.js';
import type { Connection, ConnectOptions } from './connect.js';
import { freeName, mcpTool } from './tool.js';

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
  async toolsFor(wanted: readonly McpTools[], taken: readonly string[]): Promise<Tool[]> {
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
