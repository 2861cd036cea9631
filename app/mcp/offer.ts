import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type {
  CallToolResult,
  ServerNotification,
  ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { messageOf } from '../../protocol/errors.js';

export type Call = RequestHandlerExtra<ServerRequest, ServerNotification>;

interface Offer<Input> {
  name: string;
  description: string;
  isReadOnly?: boolean;
  input: z.ZodType<Input>;
  /** Text is passed on as it is, and any other value as JSON. */
  run(input: Input, call: Call): Promise<unknown>;
}

/** The tools of one MCP server. */
export class Offers {
  readonly names = new Set<string>();
  private readonly running = new Set<Promise<unknown>>();

  constructor(readonly server: McpServer) {}

  add<Input>(offer: Offer<Input>): void {
    const { name, description, isReadOnly = false } = offer;
    const inputSchema: z.ZodType = offer.input;
    const config = { description, inputSchema, annotations: { readOnlyHint: isReadOnly } };
    this.names.add(name);
    this.server.registerTool(name, config, (input, call) => {
      const result = resultOf(() => offer.run(input as Input, call));
      this.running.add(result);
      return result.finally(() => this.running.delete(result));
    });
  }

  async settled(): Promise<void> {
    await Promise.all(this.running);
  }
}

async function resultOf(run: () => Promise<unknown>): Promise<CallToolResult> {
  try {
    const value = await run();
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return { content: [{ type: 'text', text }] };
  } catch (error) {
    // A refusal's code is what a program acts on.
    const code = error instanceof Error && 'code' in error ? `${String(error.code)}: ` : '';
    return { content: [{ type: 'text', text: code + messageOf(error) }], isError: true };
  }
}
