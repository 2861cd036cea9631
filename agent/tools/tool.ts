import type { z } from 'zod';
import type { Tier, Usage } from '../../protocol/usage.js';
import type { Model } from '../model/model.js';
import type { Workspace } from './workspace.js';

export type AskActor = (
  actor: string | { role: string },
  body: unknown,
  options?: { id?: string },
) => Promise<unknown>;

export interface ToolContext {
  workspace: Workspace;
  /** When it aborts, the tool stops what it started and rejects with the signal's reason. */
  signal: AbortSignal;
  /** Asks a plugin's actor. Without an `id`, the actor is this call's own. */
  ask: AskActor;
  /** Makes one paid call. It is held to the cost cap, and what it uses counts toward the task. */
  pay: <Paid extends { usage: Usage }>(
    tier: Tier,
    call: (model: Model) => Promise<Paid>,
  ) => Promise<Paid>;
  /** Something that whoever reads the run's report should know. The model is not shown it. */
  warn: (warning: string) => void;
}

export interface Tool<Input = unknown, Context extends ToolContext = ToolContext> {
  name: string;
  description: string;
  /** After a crash a `read` runs again. A `write` never does: the model is told that it may have. */
  effect: 'read' | 'write';
  input: z.ZodType<Input>;
  /** The JSON Schema to offer, if it is not that of `input`. */
  parameters?: Record<string, unknown>;
  /** The same call may well give something new, so making it again is no loop. */
  mayRepeat?: boolean;
  /** A sub-agent's timeout waits for a call that has begun, so the tool must bound its own time. */
  mustFinish?: boolean;
  /** For a `read` that is safe to repeat and may yet change files. Such a call runs alone. */
  changesFiles?(input: Input): boolean;
  /**
   * Runs before a write's intent is journaled, so it may wait long, and must be safe to repeat.
   * If it throws, the call does not run.
   */
  prepare?(input: Input, stepName: string): Promise<void>;
  /** Returns what the model will see. */
  run(input: Input, context: Context): Promise<string>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** A failure that the model can act on. The message is written for it, and says what to try. */
export class ToolError extends Error {
  override name = 'ToolError';
}

/** The call was not allowed, and nothing was done. */
export class RefusedCall extends ToolError {
  override name = 'RefusedCall';
}

/** The tool worked, and the model's own program failed. The message is its whole output. */
export class ProgramError extends ToolError {
  override name = 'ProgramError';
}
