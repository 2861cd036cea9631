import type { Catalogue, ModelChoice, SkillCall, SkillResult } from '../../protocol/skills.js';
import type { PricesByTier } from '../../protocol/usage.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { McpServers } from '../../agent/tools/mcp/servers.js';
import type { Embedder } from '../memory/embedder.js';
import type { Model } from '../../agent/model/model.js';
import type { Activity, AgentEvent } from '../../agent/loop/events.js';
import type { Spending } from './spending.js';
import type { Tool } from '../../agent/tools/tool.js';

export interface ChosenModel {
  model: Model;
  windowTokens: number | null;
  prices: PricesByTier;
  /** Whether it is at the user's own endpoint, which the compactor uses too. */
  isAtUsersEndpoint: boolean;
}

/** What a thread gives the actors that run skills. */
export interface SkillServices {
  modelFor(choice: ModelChoice): ChosenModel;
  /** Loads these tools, and no other. */
  toolsNamed(names: readonly string[]): Promise<Tool[]>;
  mcp: Pick<McpServers, 'toolsFor'>;
  embedder?: Embedder;
  /** Lilith's own folder, which no tool may touch unasked. */
  home: string;
  /** Keys, which are struck from all that a tool returns. */
  secrets: string[];
  onActivity(activity: Activity): void;
  warn(warning: string): void;
}

/** One run of a skill. */
export interface SkillRun {
  call: SkillCall;
  catalogue: Catalogue;
  context: ActorContext;
  services: SkillServices;
  emit: (event: AgentEvent) => void;
  spending: Spending;
  /** The folder of a `SKILL.md`, which it may read unasked. */
  ownFolder?: string;
}

export type Outcome = Pick<SkillResult, 'isDone' | 'text' | 'isTrusted'>;

export function done(reply: string): Outcome {
  return { isDone: true, text: reply };
}

export function failed(cause: string): Outcome {
  return { isDone: false, text: cause };
}
