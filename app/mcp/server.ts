import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { skillContract } from '../../protocol/skills.js';
import { DEFAULT_USER } from '../assistant/assistant.js';
import { memoriesOf } from '../assistant/memories.js';
import { Goals } from '../goals/goals.js';
import { VERSION } from '../version.js';
import { offerGoals } from './goals.js';
import { offerMemory } from './memory.js';
import { Offers } from './offer.js';
import { offerSkills, type SkillHost } from './skills.js';

/** `close` puts aside the runs that have an id, cancels the others, and lets the rest end. */
export function createMcpServer(host: SkillHost & { user?: string }): {
  server: McpServer;
  close: () => Promise<void>;
} {
  const { assistant, user = DEFAULT_USER } = host;
  const { runtime, settings } = assistant;
  const memories = memoriesOf(assistant);
  const offers = new Offers(new McpServer({ name: 'lilith', version: VERSION }));

  offerMemory(offers, memories.memoryOf(user));
  offerGoals(offers, new Goals(assistant, { path: settings.machine.environment.PATH }));
  const closing = new AbortController();
  offerSkills(offers, host, closing.signal);

  async function close(): Promise<void> {
    closing.abort();
    runtime.pause(skillContract.role);
    await offers.settled();
    await memories.settled();
    // Last, since it cancels every call, as if the host had.
    await offers.server.close();
  }
  return { server: offers.server, close };
}
