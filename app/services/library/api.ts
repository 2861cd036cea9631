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

export interface RuntimeOptions {
  /** What its actors and runs are stored under. Runtimes with the same name share them. */
  name: string;
  /** The modules that hold your tools and actors. Every worker thread loads them. */
  plugins?: (string | URL)[];
  /** Those of Lilith's own tools that agents get too, such as `web_search`. By default, none. */
  builtInTools?: string[];
  /** A cluster's NATS servers. By default all is kept in `LILITH_HOME`, with no broker. */
  nats?: string;
  /** Settings such as `LILITH_MODEL` and `LILITH_HOME`, over those of the process. */
  env?: Record<string, string | undefined>;
  /** Worker threads. By default, one. */
  workers?: number;
  /** Hears of trouble that fails nothing, such as a model call that is tried again. */
  warn?: (warning: string) => void;
}

export interface AgentOptions {
  /** The same id again resumes that run, or returns its outcome. By default, a new one. */
  id?: string;
  task: string;
  /** The system message. */
  instructions?: string;
  /** By default, all of the runtime's. */
  tools?: string[];
  /** By default, 25. Then the model is asked to answer with what it has. */
  maxToolCalls?: number;
  /** Cancels the run for good. */
  signal?: AbortSignal;
}

export interface AgentOutcome {
  /** The agent's reply or, unless `ok`, why there is none. */
  answer: string;
  ok: boolean;
  tool_calls: number;
  model_calls: number;
  seconds: number;
}

export interface Runtime {
  /** Waits for the reply of the actor with this role and `id`. */
  ask<Accepts extends z.ZodType, Replies extends z.ZodType>(
    actor: Actor<Accepts, Replies> | string,
    message: z.input<Accepts>,
    options: {
      id: string;
      /** A message whose id this actor has had before takes no effect, and gets the same reply. */
      messageId?: string;
      /** Cancels the message for good. */
      signal?: AbortSignal;
    },
  ): Promise<z.output<Replies>>;
  runAgent(options: AgentOptions): Promise<AgentOutcome>;
  /** Erases every actor and run that is stored under the runtime's name. */
  erase(): Promise<void>;
  /** Suspends unfinished work, to be resumed, and lets the process end. */
  close(): Promise<void>;
}
