import { setMaxListeners } from 'node:events';
import type { OpenAI } from 'openai';
import type { Tier } from '../../protocol/usage.js';
import { Cancelled } from '../../runtime/errors.js';
import type { Api } from './apis/api.js';
import { chat } from './apis/chat.js';
import { messages } from './apis/messages.js';
import { responses } from './apis/responses.js';
import { Backoff, sleep } from './backoff.js';
import { Call, type Server } from './call.js';
import { USUAL_DIALECT } from './dialect.js';
import { addressOf, type Address, type Endpoint } from './endpoint.js';
import {
  ContextOverflowError,
  quote,
  RequestRefusedError,
  settingNamesOf,
  unavailable,
  type UnavailableReason,
} from './errors.js';
import {
  diagnose,
  failureOf,
  outcomeOf,
  overflowFigures,
  type Diagnosis,
  type Failure,
  type Outcome,
} from './failure.js';
import type { HttpReply } from './http.js';
import { fieldsOf, stringOf, tryParse, type Fields } from './json.js';
import { audioUsageOf } from './metering.js';
import type { ApiName, ModelReply, ModelRequest, Recording, Transcript } from './model.js';
import type { Throttle } from './throttle.js';
import { Transport, whole } from './transport.js';

/** A tier that is not set has the agent's options, most of which this route would refuse. */
const AUDIO_OPTIONS = ['language', 'prompt', 'temperature', 'chunking_strategy'];
const APIS: Record<ApiName, Api> = { chat, responses, messages };

export interface ConnectionOptions {
  /** Gets one line, free of secrets, before each wait. */
  onRetry?(notice: string): void;
  /** Replaces the wait between attempts. */
  sleep?: typeof sleep;
}

const CAUSES: Record<UnavailableReason | 'overflow' | 'refused', string> = {
  key: 'refused the API key',
  model: 'is not available',
  url: 'is not served at that address',
  proxy: 'cannot be reached through the proxy',
  tools: 'cannot call tools',
  images: 'cannot see images',
  option: 'refused a setting',
  credit: 'has no credit or quota left',
  'rate-limit': 'is limiting the rate',
  timeout: 'took too long',
  outage: 'is not answering',
  overflow: 'cannot take a prompt this long',
  refused: 'refused the request',
};

/** Any other abort throws: a call that is suspended must be made again, so it leaves no reply. */
function isCancelledOnceSent({ isAborted }: Failure, signal: AbortSignal): boolean {
  return isAborted === true && signal.reason instanceof Cancelled;
}

/** Makes calls to one endpoint, with retries, until there is a reply or a final error. */
export class Connection {
  readonly #address: Address;
  readonly #server: Server;

  constructor(
    private readonly endpoint: Endpoint,
    tier: Tier,
    private readonly throttle: Throttle,
    private readonly options: ConnectionOptions,
  ) {
    this.#address = addressOf(endpoint, tier);
    this.#server = {
      endpoint,
      apiName: this.#address.api,
      api: APIS[this.#address.api],
      transport: new Transport(this.#address, endpoint.timeoutSeconds),
      dialect: USUAL_DIALECT,
      isProven: false,
      stale: new WeakSet(),
    };
  }

  async reply(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    const backoff = new Backoff(request.retries ?? this.endpoint.retries, request.isUrgent);
    const call = new Call(this.#server, request);
    for (;;) {
      const outcome = await this.#attempt(signal, () => call.attempt(signal));
      if ('body' in outcome) return call.replyFrom(outcome);
      const { failure } = outcome;
      if (isCancelledOnceSent(failure, signal)) return call.replySoFar();
      if (diagnose(failure) === 'garbled-call') return call.replyFromGarbled(failure);
      if (call.adaptTo(failure)) continue;
      await this.#waitOrThrow(call.causeOf(failure), request.tier, backoff, signal);
    }
  }

  async transcribe(recording: Recording, signal: AbortSignal): Promise<Transcript> {
    const backoff = new Backoff(this.endpoint.retries);
    for (;;) {
      const outcome = await this.#attempt(signal, () => upload(recording, this.#server, signal));
      if ('body' in outcome) return transcriptOf(outcome.body, recording);
      if (isCancelledOnceSent(outcome.failure, signal)) return transcriptOf({}, recording);
      await this.#waitOrThrow(outcome.failure, 'audio', backoff, signal);
    }
  }

  async #attempt(signal: AbortSignal, send: () => Promise<Outcome>): Promise<Outcome> {
    // Any number of calls may share a signal, and each removes its listeners.
    setMaxListeners(0, signal);
    await this.throttle.enter(signal);
    let verdict: 'served' | 'rate-limited' | 'failed' = 'failed';
    try {
      const outcome = await send();
      if ('body' in outcome) verdict = 'served';
      else if (outcome.failure.status === 429) verdict = 'rate-limited';
      if ('failure' in outcome && !isCancelledOnceSent(outcome.failure, signal)) {
        signal.throwIfAborted();
      }
      return outcome;
    } finally {
      this.throttle.leave(verdict);
    }
  }

  async #waitOrThrow(
    failure: Failure,
    tier: Tier,
    backoff: Backoff,
    signal: AbortSignal,
  ): Promise<void> {
    const diagnosis = diagnose(failure);
    if (diagnosis !== 'outage' && diagnosis !== 'rate-limit' && diagnosis !== 'timeout') {
      throw this.#errorFor(diagnosis === 'garbled-call' ? 'refused' : diagnosis, failure, tier);
    }
    const waitMs = backoff.next(diagnosis, failure.waitMs);
    if (waitMs === undefined) throw this.#errorFor(diagnosis, failure, tier);
    const seconds = (waitMs / 1000).toFixed(1);
    this.options.onRetry?.(`${this.#describe(diagnosis, failure)} Trying again in ${seconds} s.`);
    await (this.options.sleep ?? sleep)(waitMs, signal);
  }

  #errorFor(diagnosis: Exclude<Diagnosis, 'garbled-call'>, failure: Failure, tier: Tier): Error {
    const cause = this.#describe(diagnosis, failure);
    if (diagnosis === 'overflow') return new ContextOverflowError(cause, overflowFigures(failure));
    if (diagnosis === 'refused') return new RequestRefusedError(cause);
    return unavailable(diagnosis, settingNamesOf(this.endpoint, tier), cause);
  }

  #describe(diagnosis: keyof typeof CAUSES, { status, message }: Failure): string {
    const { baseUrl, secrets } = this.#address;
    const hasNoKey = diagnosis === 'key' && !secrets.some(Boolean);
    const cause = hasNoKey ? 'needs an API key' : CAUSES[diagnosis];
    const details = [status && `HTTP ${status}`, quote(message, secrets)].filter(Boolean);
    return `The model ${this.endpoint.model} at ${baseUrl} ${cause} (${details.join(': ')}).`;
  }
}

/** One attempt at a transcription. A fault of the network is an outcome like any other. */
async function upload(
  { bytes, extension, language }: Recording,
  { endpoint, transport }: { endpoint: Endpoint; transport: Transport },
  signal: AbortSignal,
): Promise<Outcome> {
  const options = Object.entries(endpoint.options ?? {}).filter(([name]) =>
    AUDIO_OPTIONS.includes(name),
  );
  const form: OpenAI.Audio.TranscriptionCreateParamsNonStreaming = {
    model: endpoint.model,
    response_format: 'json',
    ...Object.fromEntries(options),
    ...(language && { language }),
    file: new File([bytes], `audio.${extension}`),
  };
  try {
    return readReply(await whole(await transport.transcribe(form, { cancel: signal })));
  } catch (error) {
    return { failure: failureOf(error) };
  }
}

function readReply(reply: HttpReply): Outcome {
  const { status, headers, body } = reply;
  // Some servers ignore the format that was asked for.
  const isPlain = headers['content-type']?.startsWith('text/plain');
  const parsed = fieldsOf(tryParse(body.toString()));
  const fields = isPlain && !('text' in parsed) ? { text: body.toString() } : parsed;
  if (status === 200 && typeof fields.text === 'string') {
    return { body: fields, bytes: body.length };
  }
  const outcome = outcomeOf(reply, chat);
  if ('failure' in outcome) return outcome;
  return { failure: { status: 404, message: 'the reply is not a transcript', evidence: '' } };
}

function transcriptOf(reply: Fields, recording: Recording): Transcript {
  const text = stringOf(reply.text).trim().toWellFormed();
  return { text, usage: audioUsageOf(reply, recording, text) };
}
