import type { Risk } from '../../protocol/approvals.js';
import type { JobContext } from '../../protocol/job-context.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { ResolvedPath } from './permissions/paths.js';
import type { ToolContext } from './tool.js';

/** What the assistant gives a call, once all that the call `needs` is allowed. */
export interface AssistantContext extends ToolContext {
  job: JobContext;
  /** Where a path of the call's `needs` leads. Any other path throws. */
  resolvePath: (path: string) => ResolvedPath;
  /** The `risk` of the call's `needs`, as it was allowed. Things may have changed in the wait. */
  approved?: Risk;
  /** For a tool that keeps its data in an actor. Step names must start with `stepName`. */
  actor: Pick<ActorContext, 'self' | 'ask' | 'query' | 'step'>;
}

/** What the assistant's tools know of the user's machine. */
export interface Machine {
  /** The user's variables, without any key of Lilith's. */
  environment: Record<string, string | undefined>;
  /** Lilith's own folder. */
  home: string;
}
