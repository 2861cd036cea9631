import { loadAgents } from '../agents/load.js';
import { Assistant } from '../assistant/assistant.js';
import { say } from './output.js';

/** For a command that reads or answers what is stored, and runs no skill that could be warned of. */
export async function withAssistant<Result>(
  use: (assistant: Assistant) => Promise<Result>,
): Promise<Result> {
  const { user } = await loadAgents({ mayAsk: false, warn: () => {} });
  const assistant = await Assistant.open(user, { warn: say });
  try {
    return await use(assistant);
  } finally {
    await assistant.close();
  }
}
