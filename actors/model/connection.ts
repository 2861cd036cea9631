import { setMaxListeners } from 'node:events';
import type { Tier } from '../../protocol/usage.js';
import { quote, settingNamesOf, unavailable, type Stop } from './advice.js';
import { Backoff, sleep } from './backoff.js';
import { diagnose, overflowFigures, type Diagnosis } from './diagnosis.js';
import { addressOf, type Address, type Endpoint } from './endpoint.js';
import { ContextOverflowError, RequestRefusedError } from './errors.js';
import { failureOf, outcomeOf, type Failure, type Outcome } from './failure.js';
import { mendGarbledReply, mendReply } from './mend/reply.js';
import { weightOf } from './metering.js';
import type { ModelReply, ModelRequest, Recording, Transcript } from './model.js';
import { RequestWriter } from './request.js';
import type { StreamDialect, StreamedCall } from './stream/call.js';
import type { Throttle } from './throttle.js';
import type { Post } from './transport.js';

const DEFAULT_TIMEOUT_SECONDS = 600;

export interface ConnectionOptions {
  /** Gets one line, free of secrets, before each wait. */
  onRetry?(notice: string): void;
  /** Replaces the wait between attempts. */
  sleep?: typeof sleep;
}

const CAUSES: Record<Stop | 'overflow' | 'refused', string> = {
  key: 'refused the API key',
  model: 'is not available',
  url: 'is not served at that address',
  tools: 'cannot call tools',
  images: 'cannot see images',
  option: 'refused a setting',
  credit: 'has no credit or quota left',
  'rate-limit': 'is limiting the rate',
  outage: 'is not answering',
  overflow: 'cannot take a prompt this long',
  refused: 'refused the request',
};

/** Carries calls to one endpoint through to a reply or a final error. */
export class Connection {
  readonly #address: Address;
  readonly #streamDialect: StreamDialect = {};
  #writer: RequestWriter;
  #post?: Promise<Post>;

  constructor(
    private readonly endpoint: Endpoint,
    tier: Tier,
    private readonly throttle: Throttle,
    private readonly options: ConnectionOptions,
  ) {
    this.#address = addressOf(endpoint, tier);
    this.#writer = new RequestWriter(endpoint);
  }

  reply(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    return request.onText ? this.#streamedReply(request, signal) : this.#reply(request, signal);
  }

  async #streamedReply(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    const { StreamedCall } = await import('./stream/call.js');
    const stream = new StreamedCall(request, this.#streamDialect);
    return stream.end(await this.#reply(request, signal, stream));
  }

  async #reply(
    request: ModelRequest,
    signal: AbortSignal,
    stream?: StreamedCall,
  ): Promise<ModelReply> {
    // Any number of calls may share a signal, and each removes its listeners.
    setMaxListeners(0, signal);
    const backoff = new Backoff(this.endpoint.retries);

    for (;;) {
      const { outcome, writer, sent } = await this.#attempt(request, signal, stream);
      if ('completion' in outcome) {
        return mendReply(outcome.completion, request, { sent, received: outcome.bytes });
      }
      signal.throwIfAborted();

      const { failure } = outcome;
      const diagnosis = diagnose(failure);
      if (diagnosis === 'garbled-call') return mendGarbledReply(failure, request, sent);
      if (diagnosis === 'refused' && this.#adapt(writer, failure, request)) continue;
      if (stream?.stepDownAfter(failure)) continue;
      await this.#waitOrThrow(failure, request.tier, backoff, signal);
    }
  }

  async transcribe(recording: Recording, signal: AbortSignal): Promise<Transcript> {
    setMaxListeners(0, signal);
    const backoff = new Backoff(this.endpoint.retries);
    const { upload, transcriptOf } = await import('./transcription.js');
    const { model, options, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.endpoint;
    const target = { address: this.#address, model, options, timeoutSeconds };

    for (;;) {
      const { outcome } = await this.#throttled(signal, async () => ({
        outcome: await upload(recording, target, signal),
      }));
      if ('completion' in outcome) return transcriptOf(outcome.completion, recording);
      signal.throwIfAborted();
      await this.#waitOrThrow(outcome.failure, 'audio', backoff, signal);
    }
  }

  async #waitOrThrow(
    failure: Failure,
    tier: Tier,
    backoff: Backoff,
    signal: AbortSignal,
  ): Promise<void> {
    const diagnosis = diagnose(failure);
    if (diagnosis !== 'outage' && diagnosis !== 'rate-limit') {
      throw this.#errorFor(diagnosis === 'garbled-call' ? 'refused' : diagnosis, failure, tier);
    }
    const waitMs = backoff.next(diagnosis, failure.waitMs);
    if (waitMs === undefined) throw this.#errorFor(diagnosis, failure, tier);
    const seconds = (waitMs / 1000).toFixed(1);
    this.options.onRetry?.(`${this.#describe(diagnosis, failure)} Trying again in ${seconds} s.`);
    await (this.options.sleep ?? sleep)(waitMs, signal);
  }

  async #attempt(
    request: ModelRequest,
    signal: AbortSignal,
    stream?: StreamedCall,
  ): Promise<{ outcome: Outcome; writer: RequestWriter; sent: number }> {
    const post = await (this.#post ??= this.#connect());
    return this.#throttled(signal, async () => {
      const writer = this.#writer;
      const body = writer.write(request);
      const outcome = await (stream?.send(post, body, signal) ??
        post(body, signal).then(outcomeOf, (error: unknown) => ({ failure: failureOf(error) })));
      return { outcome, writer, sent: weightOf(request, body.length) };
    });
  }

  async #throttled<Attempt extends { outcome: Outcome }>(
    signal: AbortSignal,
    send: () => Promise<Attempt>,
  ): Promise<Attempt> {
    await this.throttle.enter(signal);
    let verdict: 'served' | 'rate-limited' | 'failed' = 'failed';
    try {
      const attempt = await send();
      const outcome: Outcome = attempt.outcome;
      if ('completion' in outcome) verdict = 'served';
      else if (outcome.failure.status === 429) verdict = 'rate-limited';
      return attempt;
    } finally {
      this.throttle.leave(verdict);
    }
  }

  async #connect(): Promise<Post> {
    const { connect } = await import('./transport.js');
    return connect(this.#address, this.endpoint.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS);
  }

  /** Says whether the request would now be written differently. */
  #adapt(used: RequestWriter, failure: Failure, request: ModelRequest): boolean {
    // Another call may have learnt the same lesson while this one was in flight.
    if (used === this.#writer) this.#writer = used.adaptedTo(failure.message, request) ?? used;
    return used !== this.#writer;
  }

  #errorFor(diagnosis: Exclude<Diagnosis, 'garbled-call'>, failure: Failure, tier: Tier): Error {
    const cause = this.#describe(diagnosis, failure);
    if (diagnosis === 'overflow') return new ContextOverflowError(cause, overflowFigures(failure));
    const names = settingNamesOf(this.endpoint, tier);
    if (diagnosis !== 'refused') return unavailable(diagnosis, names, cause);

    const setting = this.#writer.settingNamedIn(failure.message);
    if (setting === undefined) return new RequestRefusedError(cause);
    const refusal = this.#describe('option', failure);
    return unavailable('option', names, `${refusal} The setting is ${setting}.`);
  }

  #describe(diagnosis: keyof typeof CAUSES, { status, message }: Failure): string {
    const { baseUrl, secrets, authorization } = this.#address;
    const cause = diagnosis === 'key' && !authorization ? 'needs an API key' : CAUSES[diagnosis];
    const details = [status && `HTTP ${status}`, quote(message, secrets)].filter(Boolean);
    return `The model ${this.endpoint.model} at ${baseUrl} ${cause} (${details.join(': ')}).`;
  }
}
