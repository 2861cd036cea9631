import { failureOf, outcomeOf, type Outcome } from '../failure.js';
import type { HttpReply } from '../transport.js';
import { Draft } from './draft.js';
import { EventReader, type StreamEvent } from './events.js';
import { safeStartOf, type Shown } from './shown.js';

const BROKEN_OFF = 'the stream ended in the middle of the reply';

/** The text is read whole at each look. Looks thin out as it grows, which keeps the work linear. */
const BYTES_BETWEEN_LOOKS_SHARE = 1 / 500;

/** Reads one answer to a request for a stream, whether or not it is one. */
export class StreamAttempt {
  readonly #reader = new EventReader();
  readonly #draft = new Draft();
  #isStream = false;
  #isDone = false;
  #error: unknown;
  #bytes = 0;
  #nextLookAt = 0;

  constructor(private readonly shown: Shown) {}

  /** The server said that it was done, but never why. It may be one that never does. */
  get lacksFinishReason(): boolean {
    return this.#isDone && !this.#error && !this.#draft.isFinished;
  }

  /** Returns true once nothing more is to come. */
  readonly hear = (bytes: Uint8Array): boolean => {
    this.#take(this.#reader.read(bytes));
    this.#bytes += bytes.length;
    if (this.#bytes >= this.#nextLookAt && !this.#error) {
      this.#nextLookAt = this.#bytes * (1 + BYTES_BETWEEN_LOOKS_SHARE);
      this.shown.extendTo(safeStartOf(this.#draft.content));
    }
    return this.#isDone;
  };

  outcomeOf(reply: HttpReply): Outcome {
    this.#take(this.#reader.end());
    if (!this.#isStream) return outcomeOf(reply);
    return this.#outcome(reply, new Error(BROKEN_OFF));
  }

  /** A connection that breaks after `finish_reason` has lost at most the usage. */
  outcomeAfter(error: unknown): Outcome {
    return this.#outcome({ status: 200, headers: {} }, error);
  }

  #outcome(head: Omit<HttpReply, 'body'>, otherwise: unknown): Outcome {
    if (!this.#error && !this.#draft.isFinished) return { failure: failureOf(otherwise) };
    const body = this.#error ? { error: this.#error } : this.#draft.completion();
    return outcomeOf({ ...head, body: Buffer.from(JSON.stringify(body)) });
  }

  #take(events: StreamEvent[]): void {
    for (const event of events) {
      if (this.#isDone || event.kind === 'waiting') continue;
      this.#isStream = true;
      if (event.kind === 'chunk') this.#draft.add(event.chunk);
      else this.#isDone = true;
      if (event.kind === 'error') this.#error = event.error;
      // Reading on would leave a hole in the text, or in a call's arguments.
      if (event.kind === 'unreadable' && !this.#draft.isFinished) this.#error = BROKEN_OFF;
    }
  }
}
