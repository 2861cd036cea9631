import { EventEmitter, once } from 'node:events';
import { PassThrough } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { splitScope } from '../../../protocol/address.js';
import { startMcpServer } from '../../server/mcp/server.js';
import type { Activities } from '../../server/mcp/skills.js';
import { openSkills } from '../../services/skills/registry.js';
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
    warn: say,
    onActivity: (activity) => activities.emit(splitScope(activity.scope).name, activity),
  });
  try {
    const ended = Promise.race([once(process.stdin, 'end'), once(interruptSignal(), 'abort')]);
    // At the end of its input, the transport would drop the replies that are still to come.
    const transport = new StdioServerTransport(
      process.stdin.pipe(new PassThrough(), { end: false }),
    );
    const server = startMcpServer({ ...options, registry, assistant, activities }, transport);
    await ended;
    await server.close();
  } finally {
    process.stdin.destroy();
    await registry.close();
  }
}
