import type { z } from 'zod';

export interface ToolContext {
  /** The task's own folder. `resolve` throws for a path outside it. */
  workspace: { resolve(path: string): string };
  /** Aborts when the task is cancelled or handed over. */
  signal: AbortSignal;
  /** Waits for an actor's reply. Without an `id`, the actor is this call's own. */
  ask: <Accepts extends z.ZodType, Replies extends z.ZodType>(
    actor: Actor<Accepts, Replies> | string,
    message: z.input<Accepts>,
    options?: { id?: string },
  ) => Promise<z.output<Replies>>;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  /** After a crash a `read` runs again. A `write` never does: the model is told that it may have. */
  effect: 'read' | 'write';
  input: Input;
  /** Returns text, or a value that becomes JSON. What it throws goes to the model as an error. */
  run(input: z.output<Input>, context: ToolContext): unknown;
}

export interface ActorContext {
  /** The actor's state. Changes are stored with the reply, or not at all. */
  keyspace: {
    get<Value = unknown>(key: string): Promise<Value | undefined>;
    list<Value = unknown>(prefix: string): Promise<[key: string, value: Value][]>;
    set(key: string, value: unknown): void;
    delete(key: string): void;
  };
  /** Runs `action` and stores its result, which a replay returns. Use a name once in a message. */
  step: <Result>(
    name: string,
    effect: 'read' | 'write',
    action: (signal: AbortSignal) => Result | Promise<Result>,
  ) => Promise<Result>;
}

export interface Actor<
  Accepts extends z.ZodType = z.ZodType,
  Replies extends z.ZodType = z.ZodType,
> {
  role: string;
  accepts: Accepts;
  replies: Replies;
  /** Runs again from the top after a crash, so every effect belongs in a step. */
  receive(
    message: z.output<Accepts>,
    context: ActorContext,
  ): z.input<Replies> | Promise<z.input<Replies>>;
}

/** Gives `run` the types of its schema. The tool is checked when its plugin is loaded. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** Gives `receive` the types of its schemas. The actor is checked when its plugin is loaded. */
export function defineActor<Accepts extends z.ZodType, Replies extends z.ZodType>(
  actor: Actor<Accepts, Replies>,
): Actor<Accepts, Replies> {
  return actor;
}
