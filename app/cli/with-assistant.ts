import { Assistant } from '../services/assistant/assistant.js';
import { loadSettings } from '../settings/settings.js';
import { say } from './output.js';

/** For a command that reads or answers what is stored, and runs no skill. */
export async function withAssistant<Result>(
  use: (assistant: Assistant) => Promise<Result>,
): Promise<Result> {
  const assistant = await Assistant.open(await loadSettings(), { warn: say });
  try {
    return await use(assistant);
  } finally {
    await assistant.close();
  }
}
