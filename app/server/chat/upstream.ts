import { z } from 'zod';
import { chat } from '../../../agent/model/apis/chat.js';
import { addressOf, type Address, type Endpoint } from '../../../agent/model/endpoint.js';
import { quote } from '../../../agent/model/errors.js';
import { failureOf, outcomeOf } from '../../../agent/model/failure.js';
import type { Chunks, HttpReply } from '../../../agent/model/http.js';
import { fieldsOf, listOf, stringOf, tryParse, type Fields } from '../../../agent/model/json.js';
import { DONE, EventReader, type StreamEvent } from '../../../agent/model/stream.js';
import { Transport, whole } from '../../../agent/model/transport.js';

const MAX_REPLY_MIB = 64;
const MAX_REPLY_BYTES = MAX_REPLY_MIB * 2 ** 20;
const BAD_GATEWAY = 502;

const RELAYED_HEADER = /^(retry-after(-ms)?|x-request-id|x-should-retry|x-ratelimit-[\w-]+)$/;

/** An error in the shape that OpenAI's clients read. */
export const OpenAiError = z.object({
  message: z.string(),
  type: z.string(),
  code: z.string().nullable(),
  param: z.string().nullable(),
});
export type OpenAiError = z.infer<typeof OpenAiError>;

export type UpstreamReply = { headers: Record<string, string> } & (
  | { kind: 'completion'; completion: Fields }
  | { kind: 'stream'; bytes: Chunks }
  | { kind: 'error'; status: number; error: OpenAiError }
);

/** The model behind the server. Calls are never retried here: clients do that themselves. */
export class Upstream {
  readonly model: string;
  readonly #address: Address;
  readonly #transport: Transport;

  /** Clients' requests are in chat's format, so they go to that route, whatever the tier's API. */
  constructor(endpoint: Endpoint) {
    this.model = endpoint.model;
    this.#address = addressOf({ ...endpoint, api: 'chat' }, 'agent');
    this.#transport = new Transport(this.#address, endpoint.timeoutSeconds);
  }

  /** None of the client's headers go along, so neither does the server's token. */
  async complete(body: Fields, signal: AbortSignal): Promise<UpstreamReply> {
    try {
      const stream = body.stream === true;
      const bytes = Buffer.from(JSON.stringify(body));
      return await this.#read(
        await this.#transport.post(chat, bytes, { cancel: signal, stream, maxMib: MAX_REPLY_MIB }),
        stream,
      );
    } catch (cause) {
      return { kind: 'error', status: BAD_GATEWAY, headers: {}, error: this.outage(cause) };
    }
  }

  outage(cause: unknown): OpenAiError {
    const why = failureOf(cause).message;
    return this.errorFrom({}, `The model at ${this.#address.baseUrl} did not answer: ${why}`);
  }

  /** Keeps only the known fields of an error, since providers echo a key that they refuse. */
  errorFrom(error: unknown, message: string): OpenAiError {
    const { secrets } = this.#address;
    const safe = (value: unknown): string | null =>
      typeof value === 'string' || typeof value === 'number' ? quote(`${value}`, secrets) : null;
    const { type, code, param } = fieldsOf(error);
    return {
      message: quote(message, secrets) || 'The model gave no reason.',
      type: safe(type) ?? 'upstream_error',
      code: safe(code),
      param: safe(param),
    };
  }

  async #read(reply: HttpReply<Chunks>, wantsStream: boolean): Promise<UpstreamReply> {
    const headers = Object.fromEntries(
      Object.entries(reply.headers)
        .filter(([name]) => RELAYED_HEADER.test(name))
        .map(([name, value]) => [name, String(value)]),
    );
    const isWhole = /json|html/i.test(reply.headers['content-type'] ?? '');
    if (wantsStream && reply.status === 200 && !isWhole) {
      return { kind: 'stream', headers, bytes: reply.body };
    }
    return this.#classify(await whole(reply, MAX_REPLY_BYTES), headers);
  }

  #classify(reply: HttpReply, headers: Record<string, string>): UpstreamReply {
    const outcome = outcomeOf(reply, chat);
    if ('body' in outcome) return { kind: 'completion', headers, completion: outcome.body };
    const { status } = outcome.failure;
    const message = outcome.failure.message || `The model replied with status ${reply.status}.`;
    const stated = fieldsOf(listOf(tryParse(reply.body.toString()))[0]);
    if (status !== 401) {
      const error = this.errorFrom(stated.error ?? stated, message);
      return { kind: 'error', status: status < 400 ? BAD_GATEWAY : status, headers, error };
    }
    // A 401 would tell the client that its own token is wrong.
    const error = this.errorFrom(
      stated.error,
      `The model refused the server's API key: ${message}`,
    );
    return { kind: 'error', status: BAD_GATEWAY, headers: { 'x-should-retry': 'false' }, error };
  }
}

function event(data: Fields | string): string {
  return `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
}

async function* eventsIn(bytes: Chunks): AsyncGenerator<StreamEvent> {
  const reader = new EventReader(MAX_REPLY_BYTES);
  for await (const piece of bytes) yield* reader.read(piece);
  yield* reader.end();
}

/**
 * Passes each chunk on as it comes. `extra` joins the first, since a chunk of its own would trip
 * clients that expect a choice in each. A stream that breaks off ends in an error event.
 */
export async function* relay(
  upstream: Upstream,
  bytes: Chunks,
  extra: Fields | undefined,
): AsyncGenerator<string> {
  let isFinished = false;
  try {
    for await (const message of eventsIn(bytes)) {
      if (message.kind === 'waiting') {
        yield ': waiting\n\n';
        continue;
      }
      if (message.kind === 'done') {
        isFinished = true;
        break;
      }
      if (message.kind === 'error') {
        const { error } = message;
        const words = stringOf(error) || stringOf(fieldsOf(error).message);
        yield event({ error: upstream.errorFrom(error, words) });
        return;
      }
      if (message.kind !== 'chunk') throw new Error('a chunk of its stream is not JSON');
      const { chunk } = message;
      isFinished ||= listOf(chunk.choices).some((choice) => fieldsOf(choice).finish_reason);
      yield event({ ...chunk, ...extra });
      extra = undefined;
    }
    if (!isFinished) throw new Error('its stream ended in the middle of the reply');
    yield event(DONE);
  } catch (cause) {
    yield event({ error: upstream.outage(cause) });
  }
}

/** For a model that was asked to stream, and answered in one piece. */
export function asStream(completion: Fields): string {
  const choices = listOf(completion.choices).map((choice, index) => {
    const { message, ...rest } = fieldsOf(choice);
    const calls = listOf(fieldsOf(message).tool_calls).map((call, position) => ({
      ...fieldsOf(call),
      index: position,
    }));
    const delta = { ...fieldsOf(message), tool_calls: calls.length > 0 ? calls : undefined };
    return { index, ...rest, delta };
  });
  return event({ ...completion, object: 'chat.completion.chunk', choices }) + event(DONE);
}
