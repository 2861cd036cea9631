import { addUsage, type Tier, type UsageByTier } from '../../protocol/usage.js';
import type { Step } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';
import {
  ContextOverflowError,
  ModelUnavailableError,
  RequestRefusedError,
} from '../model/errors.js';
import type { Model, ModelReply, ModelRequest, ToolSpec } from '../model/model.js';
import type { Allowance } from './allowance.js';
import { thinkStepName } from './step-names.js';
import type { View } from './view.js';

type Response =
  | { kind: 'reply'; reply: ModelReply }
  | { kind: 'overflow'; cause: string; maxChars?: number }
  | { kind: 'refused'; cause: string };

/** What the journal holds of a model call. */
export type Thought = Response & { tier: Tier; note?: string; ms: number };

/** Makes an agent's model calls, each as a step, and counts what they use. */
export class Thinker {
  usage: UsageByTier = {};
  ms = 0;

  constructor(
    private readonly step: Step,
    private readonly model: Model,
    private readonly allowance: Allowance,
  ) {}

  /** Asks about a conversation, and shrinks its view for as long as that is too long. */
  async about(
    view: View,
    turn: string,
    offer: { note?: string; tools?: readonly ToolSpec[] },
  ): Promise<Thought> {
    const { note, tools } = offer;
    for (let attempt = 1; ; attempt++) {
      const request: ModelRequest = { tier: 'agent', messages: view.messages(note), tools };
      const thought = await this.ask(thinkStepName(turn, attempt), request, { note, view });
      if (thought.kind !== 'overflow') return thought;
      if (view.limitTo(thought.maxChars ?? 0)) continue;
      const cause = `The question and the tools alone do not fit the model's context. ${thought.cause}`;
      return { ...thought, cause };
    }
  }

  async ask(
    name: string,
    request: ModelRequest,
    from: { note?: string; view?: View } = {},
  ): Promise<Thought> {
    const thought = await this.step(name, 'read', async (signal): Promise<Thought> => {
      await this.allowance.clear(name, this.usage);
      const started = performance.now();
      const response = await this.model.reply(request, signal).then(
        (reply): Response => ({ kind: 'reply', reply }),
        (error: unknown) => explainOrRethrow(error, from.view),
      );
      const ms = Math.round(performance.now() - started);
      return { ...response, tier: request.tier, note: from.note, ms };
    });
    this.ms += thought.ms;
    if (thought.kind !== 'reply') return thought;
    this.usage = addUsage(this.usage, { [thought.tier]: thought.reply.usage });
    await this.allowance.report(name, this.usage);
    return thought;
  }
}

function explainOrRethrow(error: unknown, view: View | undefined): Response {
  if (error instanceof ContextOverflowError) {
    return { kind: 'overflow', cause: error.message, maxChars: view?.limitAfter(error) };
  }
  if (error instanceof RequestRefusedError) return { kind: 'refused', cause: error.message };
  // An outage or a wrong key says nothing about the task, so nothing of it is stored.
  if (error instanceof ModelUnavailableError) throw new Suspended(error.kind, error.message);
  throw error;
}
