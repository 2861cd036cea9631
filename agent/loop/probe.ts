import { addUp, NO_USAGE, type Usage } from '../../protocol/usage.js';
import { ModelUnavailableError, RequestRefusedError } from '../model/errors.js';
import type { AssistantMessage, Message, Model, ModelReply, ModelRequest } from '../model/model.js';

const INSTRUCTIONS: Message = { role: 'system', text: 'Be brief.' };
const QUESTION = 'Call no tool, and reply with the one word: ok';
const FOR_EVERY_TASK =
  "It refuses a trivial question too. Check LILITH_MODEL, LILITH_API, and the tier's options in lilith.yml.";

/** A server error counts against a request that meets it this many more times, between answers. */
const FURTHER_FAILURES = 2;
const BRIEFLY = { retries: 1 };

/**
 * Tells a fault of one request from one that every task would meet, whatever its wording, by making
 * the same request with a trivial question. The first fails its task. The second must fail none.
 */
export class Probe {
  /** What the trivial questions used. */
  usage: Usage | undefined;

  constructor(
    private readonly model: Model,
    private readonly request: ModelRequest,
    private readonly signal: AbortSignal,
    /** Whether every task has these instructions. If not, a refusal of them is this one's own. */
    private readonly sharesInstructions = false,
  ) {}

  /** As the model's own `reply`, but it throws `ModelUnavailableError` for just what is no task's fault. */
  async reply(): Promise<ModelReply> {
    for (let failures = 0; ; failures++) {
      try {
        const request = failures === 0 ? this.request : { ...this.request, ...BRIEFLY };
        return await this.model.reply(request, this.signal);
      } catch (error) {
        if (error instanceof RequestRefusedError) await this.throwIfCommon();
        if (!(error instanceof ModelUnavailableError && error.serverError)) throw error;
        if (await this.askTrivially(BRIEFLY)) throw error;
        if (failures < FURTHER_FAILURES) continue;
        throw new RequestRefusedError(
          `The server answers other requests, but not this one. ${error.serverError}`,
        );
      }
    }
  }

  async throwIfCommon(): Promise<void> {
    const error = await this.askTrivially();
    if (error instanceof ModelUnavailableError) throw error;
    if (error) throw new ModelUnavailableError('model', `${error.message} ${FOR_EVERY_TASK}`);
  }

  /** Returns the error, unless the server answers. */
  private async askTrivially(patience?: typeof BRIEFLY): Promise<Error | undefined> {
    const { tier, tools, toolChoice } = this.request;
    let failure: Error | undefined;
    for (const messages of trivialPrompts(this.request, this.sharesInstructions)) {
      try {
        const request = { tier, tools, toolChoice, messages, ...patience };
        const { usage } = await this.model.reply(request, this.signal);
        this.usage = addUp(this.usage ?? NO_USAGE, usage);
        return undefined;
      } catch (error) {
        this.signal.throwIfAborted();
        failure = error as Error;
        if (error instanceof ModelUnavailableError) break;
      }
    }
    return failure;
  }
}

/**
 * Some servers fail only once a tool has answered, so after a call the prompt has one too. A made-up
 * call may be refused for having no signature, and the task's own for what it says, so both are tried.
 */
function trivialPrompts(
  { messages, tools }: ModelRequest,
  keepsInstructions: boolean,
): Message[][] {
  const opening: Message[] = [
    ...messages
      .filter(({ role }) => role === 'system')
      .map((given) => (keepsInstructions ? given : INSTRUCTIONS)),
    { role: 'user', text: QUESTION },
  ];
  const own = messages
    .filter((message) => message.role === 'assistant')
    .find(({ calls }) => calls.length > 0);
  if (!own) return [opening];
  const calls = [{ id: 'trivial01', name: tools?.[0]?.name ?? 'wait', arguments: '{}' }];
  const madeUp: AssistantMessage = { role: 'assistant', text: '', calls };
  // A copy, so that what the client learns of it here does not hold for the task.
  return [madeUp, { ...own }].map((reply) => [
    ...opening,
    reply,
    ...reply.calls.map(({ id }): Message => ({ role: 'tool', callId: id, text: 'ok' })),
  ]);
}
