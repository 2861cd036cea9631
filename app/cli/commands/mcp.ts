import { EventEmitter, once } from 'node:events';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { splitScope } from '../../../protocol/address.js';
import { createMcpServer } from '../../mcp/server.js';
import type { Activities } from '../../mcp/skills.js';
import { openSkills } from '../../skills/open.js';
import { interruptSignal } from '../interrupt.js';
import { say } from '../output.js';

export interface McpOptions {
  config?: string;
  user?: string;
  waitForApproval?: boolean;
}

export async function serveMcp(options: McpOptions): Promise<void> {
  const activities: Activities = new EventEmitter();
  const { registry, assistant } = await openSkills({
    ...options,
    // Standard input is the host's.
    mayAsk: false,
    warn: say,
    onActivity: (activity) => activities.emit(splitScope(activity.scope).name, activity),
  });
  const { server, close } = createMcpServer({ ...options, registry, assistant, activities });
  try {
    const ended = Promise.race([once(process.stdin, 'end'), once(interruptSignal(), 'abort')]);
    await server.connect(new StdioServerTransport());
    await ended;
    await close();
  } finally {
    await registry.close();
  }
}
