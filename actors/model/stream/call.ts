import { diagnose } from '../diagnosis.js';
import type { Failure, Outcome } from '../failure.js';
import type { ModelReply, ModelRequest } from '../model.js';
import type { Post } from '../transport.js';
import { StreamAttempt } from './attempt.js';
import { Shown } from './shown.js';

/** How a request's body may open, best first. Not every server takes each. */
const OPENINGS = {
  metered: '{"stream":true,"stream_options":{"include_usage":true},',
  unmetered: '{"stream":true,',
  plain: '{',
};
type Manner = keyof typeof OPENINGS;

const NAMES_OPTIONS = /stream_?options|include_?usage/i;
const NAMES_STREAMING = /\bstream(ing)?\b/i;
const REFUSING_STATUSES = [400, 403, 422, 501];

/** What one server has shown that it takes. */
export interface StreamDialect {
  proven?: Manner;
}

/** The attempts at one streamed reply. */
export class StreamedCall {
  readonly #shown: Shown;
  #manner: Manner;

  constructor(
    request: ModelRequest,
    private readonly dialect: StreamDialect,
  ) {
    this.#shown = new Shown(request);
    this.#manner = dialect.proven ?? 'metered';
  }

  /** `body` is that of a plain request. */
  async send(post: Post, body: Buffer, signal: AbortSignal): Promise<Outcome> {
    const attempt = new StreamAttempt(this.#shown);
    const asked = Buffer.concat([Buffer.from(OPENINGS[this.#manner]), body.subarray('{'.length)]);
    const outcome = await post(asked, signal, attempt.hear).then(
      (reply) => attempt.outcomeOf(reply),
      (error: unknown) => attempt.outcomeAfter(error),
    );
    if ('completion' in outcome) this.dialect.proven = this.#manner;
    else if (attempt.lacksFinishReason && !this.dialect.proven) this.#manner = 'plain';
    return outcome;
  }

  /** Asks for less, if the failure may be a refusal of the stream. Says whether it will. */
  stepDownAfter(failure: Failure): boolean {
    const before = this.#manner;
    const { evidence, status } = failure;
    const isUnexplained = !this.dialect.proven && diagnose(failure) === 'refused';
    const next = before === 'metered' ? 'unmetered' : 'plain';
    if (NAMES_OPTIONS.test(evidence) && before === 'metered') this.#manner = next;
    else if (NAMES_STREAMING.test(evidence) && REFUSING_STATUSES.includes(status)) {
      this.#manner = 'plain';
    } else if (isUnexplained) this.#manner = next;
    return this.#manner !== before;
  }

  /** A flawed reply is asked for again, so none of it stays shown. */
  end(reply: ModelReply): ModelReply {
    this.#shown.become(reply.flaw ? '' : reply.message.text);
    return reply;
  }
}
