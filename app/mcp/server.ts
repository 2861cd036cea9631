import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { Embedder } from '../../actors/memory/embedder.js';
import { UserMemories } from '../../actors/memory/users.js';
import { DEFAULT_USER } from '../assistant/assistant.js';
import { Goals } from '../goals/goals.js';
import { VERSION } from '../version.js';
import { offerGoals } from './goals.js';
import { offerMemory } from './memory.js';
import { Offers } from './offer.js';
import { offerSkills, type SkillHost } from './skills.js';

/** `settled` resolves once the calls that were begun, and memory's upkeep, have ended. */
export function createMcpServer(host: SkillHost & { user?: string }): {
  server: McpServer;
  settled: () => Promise<void>;
} {
  const { assistant, user = DEFAULT_USER } = host;
  const { runtime, backend, settings } = assistant;
  const embedder = settings.embeddings && new Embedder({ endpoint: settings.embeddings });
  const memories = new UserMemories({ runtime, backend, embedder });
  const offers = new Offers(new McpServer({ name: 'lilith', version: VERSION }));

  offerMemory(offers, memories.memoryOf(user));
  offerGoals(offers, new Goals(assistant, { path: settings.machine.environment.PATH }));
  offerSkills(offers, host);
  return { server: offers.server, settled: () => offers.settled().then(() => memories.settled()) };
}
