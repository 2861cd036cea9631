import type { Memories } from '../../services/memory/open.js';
import type { Tiers } from '../../settings/models.js';
import { CheapTier } from '../../host/cheap.js';
import { Turns } from './turns.js';
import { Upstream } from './upstream.js';

/** What the server has only when a model is set. */
export interface Chat {
  upstream: Upstream;
  turns: Turns;
  cheapModel: string;
}

export function openChat(tiers: Tiers, memories: Memories, warn: (problem: string) => void): Chat {
  return {
    upstream: new Upstream(tiers.agent),
    turns: new Turns(memories, new CheapTier(tiers), warn),
    cheapModel: tiers.cheap.model,
  };
}
