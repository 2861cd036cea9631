import { McpServer, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { skillContract } from '../../../protocol/skills.js';
import { DEFAULT_USER } from '../../services/assistant/assistant.js';
import { memoriesOf } from '../../services/assistant/memories.js';
import { Goals } from '../../services/goals/goals.js';
import { VERSION } from '../../settings/version.js';
import { offerGoals } from './goals.js';
import { offerMemory } from './memory.js';
import { Offers } from './offer.js';
import { offerSkills, type SkillHost } from './skills.js';

/**
 * Serves one host, in the revision that it opens with. `close` puts aside the runs that have an id,
 * cancels the others, and lets the rest end.
 */
export function startMcpServer(
  host: SkillHost & { user?: string },
  transport: Transport,
): {
  close: () => Promise<void>;
} {
  const { assistant, user = DEFAULT_USER } = host;
  const { runtime, settings } = assistant;
  const memories = memoriesOf(assistant);
  const offers = new Offers();

  offerMemory(offers, memories.memoryOf(user));
  offerGoals(offers, new Goals(assistant, { path: settings.machine.environment.PATH }));
  const closing = new AbortController();
  offerSkills(offers, host, closing.signal);
  const connection = serveStdio(
    ({ era }) => {
      const server = new McpServer({ name: 'lilith', version: VERSION });
      offers.registerOn(server, era);
      return server;
    },
    { transport },
  );

  async function close(): Promise<void> {
    closing.abort();
    runtime.pause(skillContract.role);
    await offers.settled();
    await memories.settled();
    // Last, since no reply is sent after it.
    await connection.close();
  }
  return { close };
}
