import { z } from 'zod';
import type { Contract } from './contract.js';
import { Site } from './site.js';
import { Effort } from './task.js';

export const MAX_TASK_CHARS = 200_000;

/** What an agent changes about the user's model. It names a provider, and never holds a key. */
export const ModelChoice = z.object({
  provider: z.string().optional(),
  name: z.string().optional(),
  temperature: z.number().optional(),
  maxTokens: z.int().positive().optional(),
  timeoutSeconds: z.number().positive().optional(),
  contextWindow: z.int().positive().optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

const Common = z.object({
  /** Unique in its catalogue. */
  name: z.string(),
  description: z.string().default(''),
  tags: z.array(z.string()).default([]),
});

/** A tool that hands its task to another skill. */
export const Delegate = z.object({ tool: z.string(), skill: z.string(), description: z.string() });
export type Delegate = z.infer<typeof Delegate>;

/** The tools of an MCP server: all of them, or only these. */
export const McpTools = z.object({ server: z.string(), only: z.array(z.string()).optional() });
export type McpTools = z.infer<typeof McpTools>;

/** One agent loop. */
export const AgentSkill = Common.extend({
  type: z.literal('agent'),
  instructions: z.string(),
  model: ModelChoice.default({}),
  tools: z.array(z.string()).default([]),
  delegates: z.array(Delegate).default([]),
  mcpTools: z.array(McpTools).default([]),
  maxToolCalls: z.int().nonnegative(),
});
export type AgentSkill = z.infer<typeof AgentSkill>;

export const Skill = z.discriminatedUnion('type', [AgentSkill]);
export type Skill = z.infer<typeof Skill>;

/** Every skill that a piece of work may use. It is frozen with that work, as a stored file. */
export const Catalogue = z.object({
  /** The skill that the user talks to. */
  root: z.string(),
  skills: z.array(Skill),
});
export type Catalogue = z.infer<typeof Catalogue>;

export const SkillCall = z.object({
  site: Site,
  skill: z.string(),
  task: z.string().max(MAX_TASK_CHARS),
  /** The conversation so far, oldest first. A sub-agent gets none. */
  history: z.array(z.object({ user: z.string(), assistant: z.string() })).optional(),
  /** The user's own latest words, in which what is remembered must be grounded. */
  said: z.array(z.object({ id: z.string(), text: z.string() })).optional(),
  /** Whether tool output may have shaped the task. */
  followsToolOutput: z.boolean().optional(),
  /** Whether the reply is shown as it is written. */
  streams: z.boolean().optional(),
  /** How many skills stand between this one and the user. */
  depth: z.int().nonnegative().optional(),
});
export type SkillCall = z.infer<typeof SkillCall>;

/** `text` is the reply or, unless `isDone`, why there is none. */
export const SkillResult = Effort.extend({ isDone: z.boolean(), text: z.string() });
export type SkillResult = z.infer<typeof SkillResult>;

export const skillContract: Contract<SkillCall, SkillResult> = {
  role: 'skill',
  accepts: SkillCall,
  replies: SkillResult,
};
