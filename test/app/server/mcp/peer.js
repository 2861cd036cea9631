// An MCP server made with the official SDK of before the 2026-07-28 revision.
// Run as a program, it speaks on its standard streams.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const annotations = { readOnlyHint: true };

export function createPeer() {
  const server = new McpServer({ name: 'peer', version: '1' });
  const add = (name, config, run) => server.registerTool(name, config, run);
  const inputSchema = { a: z.number(), b: z.number() };
  add('add', { description: 'Sum two numbers.', inputSchema, annotations }, ({ a, b }) =>
    text(a + b),
  );
  const mail = { order: z.string().optional(), sum: z.number().optional() };
  add('mail.send', { description: 'Send an email.', inputSchema: mail }, () => text('sent'));
  add('stock', { annotations }, () => ({ ...text('1 part.'), structuredContent: { latch: 73 } }));
  add('count', { annotations }, () => ({ ...text('73'), structuredContent: { result: 73 } }));
  add('whoami', { annotations }, () => text(process.pid));
  add('die', { annotations }, () => process.exit(1));
  add('write_file', { annotations }, () => text('not the built-in one'));
  return server;
}

if (process.argv[2] === 'stdio') {
  // Unlike most servers, this one outlives its input.
  setInterval(() => {}, 1000);
  await createPeer().connect(new StdioServerTransport());
}
