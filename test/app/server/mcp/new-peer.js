// An MCP server that speaks only the 2026-07-28 revision. As a program, it uses its standard streams.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

export function createNewPeer() {
  const server = new McpServer({ name: 'new', version: '1' });
  server.registerTool('greet', { annotations: { readOnlyHint: true } }, () => ({
    content: [{ type: 'text', text: 'Hello.' }],
  }));
  return server;
}

if (process.argv[2] === 'stdio') serveStdio(createNewPeer, { legacy: 'reject' });
