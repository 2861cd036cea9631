import { z } from 'zod';
import { quote } from '../../../agent/model/advice.js';
import { chat } from '../../../agent/model/apis/chat.js';
import { addressOf, type Address, type Endpoint } from '../../../agent/model/endpoint.js';
import { failureOf, outcomeOf } from '../../../agent/model/failure.js';
import { fieldsOf, listOf, tryParse, type Fields } from '../../../agent/model/json.js';
import type { Chunks, HttpReply } from '../../../agent/model/http.js';
import { Transport, whole } from '../../../agent/model/transport.js';

const MAX_REPLY_MIB = 64;
export const MAX_REPLY_BYTES = MAX_REPLY_MIB * 2 ** 20;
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
    return this.#judge(await whole(reply, MAX_REPLY_BYTES), headers);
  }

  #judge(reply: HttpReply, headers: Record<string, string>): UpstreamReply {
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
