import type { z } from 'zod';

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

/** Gives `receive` the types of its schemas. The actor is checked when its plugin is loaded. */
export function defineActor<Accepts extends z.ZodType, Replies extends z.ZodType>(
  actor: Actor<Accepts, Replies>,
): Actor<Accepts, Replies> {
  return actor;
}
