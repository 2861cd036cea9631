import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { OVERVIEW } from '../../actors/conversation/layout.js';
import { shelfFolderOf } from '../../actors/tools/documents/knowledge/shelf.js';
import { splitScope } from '../../protocol/address.js';
import { decode } from '../../protocol/codec.js';
import type { Overview } from '../../protocol/conversation.js';
import { InputError } from '../../protocol/errors.js';
import { EmbeddedBackend } from '../../runtime/embedded/backend.js';
import { AlreadyClaimed } from '../../runtime/embedded/claims.js';
import { eraseOrganiser } from '../schedules/erase.js';
import type { Home } from '../settings/environment.js';
import { CONVERSATION_PREFIX, conversationIn } from './conversations.js';

/** Erases what the assistant keeps of a user, apart from memory. Says whether there was any. */
export function eraseUser(home: Home, user: string): Promise<boolean> {
  return EmbeddedBackend.use(home.store, async (backend) => {
    const found = [
      await eraseOrganiser(backend, user),
      await eraseKnowledge(home, user),
      await eraseConversations(backend, user),
    ];
    return found.includes(true);
  });
}

async function eraseKnowledge(home: Home, user: string): Promise<boolean> {
  const folder = join(home.root, shelfFolderOf(user));
  const hadAny = existsSync(folder);
  await rm(folder, { recursive: true, force: true });
  return hadAny;
}

/** Throws `InputError` if one is open, once all the others are erased. */
async function eraseConversations(backend: EmbeddedBackend, user: string): Promise<boolean> {
  const own = await conversationsOf(backend, user);
  const holders = new Set<number>();
  for (const scope of own) {
    try {
      await backend.erase(splitScope(scope).name);
    } catch (error) {
      if (!(error instanceof AlreadyClaimed)) throw error;
      holders.add(error.pid);
    }
  }
  if (holders.size === 0) return own.length > 0;
  throw new InputError(
    `A conversation of this user is open in process ${[...holders].join(', ')}. ` +
      'All else is erased. Close it, and delete the user again.',
  );
}

/** Read straight from the store, so that no thread starts. */
async function conversationsOf(
  { scopes, journal }: EmbeddedBackend,
  user: string,
): Promise<string[]> {
  const own: string[] = [];
  for (const scope of await scopes.list(CONVERSATION_PREFIX)) {
    const { address } = conversationIn(scope);
    await journal.catchUp(address);
    const [entry] = journal.local.entries(address, OVERVIEW);
    if (entry && (decode(entry[1]) as Overview).user === user) own.push(scope);
  }
  return own;
}
