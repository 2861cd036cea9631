import { Conversations } from '../../services/assistant/conversations.js';
import { describeConversations } from './display.js';
import { printResult } from '../output.js';
import { withAssistant } from '../with-assistant.js';

export async function listConversations(options: { json?: boolean; user?: string }): Promise<void> {
  const all = await withAssistant((assistant) => new Conversations(assistant).list());
  const listed = all.filter(({ user }) => user === (options.user ?? user));
  const rows = listed.map(({ id, title, user, folder, turns, open, updatedAt }) => ({
    id,
    title,
    user,
    folder,
    turns,
    unfinished: open !== undefined,
    updated_at: updatedAt,
  }));
  printResult(rows, options.json, () => describeConversations(listed));
}

export async function deleteConversations(
  ids: string[],
  options: { json?: boolean },
): Promise<void> {
  await withAssistant((assistant) => new Conversations(assistant).delete(ids));
  printResult({ deleted: ids }, options.json, () => `Deleted ${ids.join(', ')}.`);
}
