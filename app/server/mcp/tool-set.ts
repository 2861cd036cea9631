import {
  isInputRequiredResult,
  type CallToolResult,
  type InputRequiredResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { z } from 'zod';
import { messageOf } from '../../../protocol/errors.js';

/** One call of a tool. */
export interface Call {
  request: ServerContext['mcpReq'];
  server: McpServer['server'];
  /** `modern` is the 2026-07-28 revision and later. */
  era: 'legacy' | 'modern';
}

interface ServedTool<Input> {
  name: string;
  description: string;
  isReadOnly?: boolean;
  input: z.ZodType<Input>;
  /** Text and a request for input are passed on as they are, and any other value as JSON. */
  run(input: Input, call: Call): Promise<unknown>;
}

/** The tools that Lilith offers, and the work that they have under way. */
export class ToolSet {
  private readonly tools = new Map<string, ServedTool<unknown>>();
  private readonly running = new Set<Promise<unknown>>();

  get names(): Set<string> {
    return new Set(this.tools.keys());
  }

  add<Input>(tool: ServedTool<Input>): void {
    this.tools.set(tool.name, tool);
  }

  registerOn(mcp: McpServer, era: Call['era']): void {
    for (const tool of this.tools.values()) {
      const { name, description, input: inputSchema, isReadOnly = false } = tool;
      const config = { description, inputSchema, annotations: { readOnlyHint: isReadOnly } };
      mcp.registerTool(name, config, (input, { mcpReq: request }) =>
        this.track(resultOf(() => tool.run(input, { request, server: mcp.server, era }))),
      );
    }
  }

  /** Makes `settled` wait for this work. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    const forget = (): boolean => this.running.delete(work);
    this.running.add(work);
    work.then(forget, forget);
    return work;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.running);
  }
}

async function resultOf(
  run: () => Promise<unknown>,
): Promise<CallToolResult | InputRequiredResult> {
  try {
    const value = await run();
    if (isInputRequiredResult(value)) return value;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return { content: [{ type: 'text', text }] };
  } catch (error) {
    // A refusal's code is what a program acts on.
    const code = error instanceof Error && 'code' in error ? `${String(error.code)}: ` : '';
    return { content: [{ type: 'text', text: code + messageOf(error) }], isError: true };
  }
}
