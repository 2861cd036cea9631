import type { Risk } from '../../protocol/approvals.js';
import type { JobContext } from '../../protocol/job-context.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { CallContext } from '../loop/call-context.js';
import type { Tool } from './tool.js';
import type { Reach } from './permissions/paths.js';
import type { AssistantMemory } from '../../actors/skills/remembering.js';

/** All that a call would touch. What its job does not allow waits for the user's approval. */
export interface Needs {
  /** Paths as the model gave them. A folder that is read stands for all in it that is not private. */
  reads?: string[];
  writes?: string[];
  /** All that would be written, to be shown if that needs approval. */
  preview?: string;
  /** An action that always needs approval. */
  risk?: Risk;
}

export interface AssistantContext extends CallContext {
  job: JobContext;
  /** Where a path of the call's `needs` leads. Any other path throws. */
  reach: (path: string) => Reach;
  /** The `risk` of the call's `needs`, as it was allowed. Things may have changed in the wait. */
  approved?: Risk;
  /** For a tool that keeps its data in an actor. Step names must start with `stepName`. */
  actor: Pick<ActorContext, 'self' | 'ask' | 'query' | 'step'>;
  memory: AssistantMemory;
}

/** A tool that works on the user's own machine. */
export interface AssistantTool<Input = unknown> extends Tool<Input, AssistantContext> {
  /** Asked before the call begins, so a crash while it waits is no interrupted write. */
  needs?(input: Input, job: JobContext): Needs | Promise<Needs>;
  /** Its results hold only what the user said or approved, so reading them casts no doubt. */
  isTrusted?: boolean;
}

export function defineAssistantTool<Input>(tool: AssistantTool<Input>): AssistantTool<Input> {
  return tool;
}

/** What the assistant's tools know of the machine. */
export interface Machine {
  /** The user's variables, without any key of Lilith's. */
  environment: Record<string, string | undefined>;
  /** Lilith's own folder. */
  home: string;
}
