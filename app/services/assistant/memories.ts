import { Embedder } from '../../../actors/memory/embedder.js';
import { UserMemories } from '../../../actors/memory/users.js';
import type { Assistant } from './assistant.js';

/** The memories that the assistant's agents use, for the main thread. */
export function memoriesOf({ runtime, backend, settings }: Assistant): UserMemories {
  const embedder = settings.embeddings && new Embedder({ endpoint: settings.embeddings });
  return new UserMemories({ runtime, backend, embedder });
}
