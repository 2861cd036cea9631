import type { Api, Draft } from '../api.js';
import { failureOf, outcomeOf, type Outcome } from '../failure.js';
import type { Chunks, HttpReply } from '../http.js';
import { whole } from '../transport.js';
import { EventReader, type StreamEvent } from './events.js';
import { safeStartOf, type Shown } from './shown.js';

const BROKEN_OFF = 'the stream ended in the middle of the reply';

/** The text is read whole at each look. Looks thin out as it grows, which keeps the work linear. */
const BYTES_BETWEEN_LOOKS_SHARE = 1 / 500;

/** Reads one answer to a request for a stream, whether or not it is one. */
export class StreamAttempt {
  readonly #reader = new EventReader();
  readonly #draft: Draft;
  /** What came before the first event, which may be all of a plain reply. */
  readonly #start: Uint8Array[] = [];
  #isStream = false;
  #isDone = false;
  #error: unknown;
  #bytes = 0;
  #nextLookAt = 0;

  constructor(
    private readonly api: Api,
    private readonly shown: Shown | undefined,
  ) {
    this.#draft = api.newDraft();
  }

  async read(reply: HttpReply<Chunks>): Promise<Outcome> {
    try {
      for await (const bytes of reply.body) {
        this.#hear(bytes);
        if (this.#isDone) break;
      }
    } catch (error) {
      // A connection that breaks after the reply has finished has lost at most the usage.
      return this.#outcome(reply, error);
    }
    this.#take(this.#reader.end());
    if (!this.#isStream) return outcomeOf(await whole({ ...reply, body: this.#start }), this.api);
    return this.#outcome(reply, new Error(BROKEN_OFF));
  }

  #hear(bytes: Uint8Array): void {
    if (!this.#isStream) this.#start.push(bytes);
    this.#take(this.#reader.read(bytes));
    this.#bytes += bytes.length;
    if (this.#bytes >= this.#nextLookAt && !this.#error) {
      this.#nextLookAt = this.#bytes * (1 + BYTES_BETWEEN_LOOKS_SHARE);
      this.shown?.extendTo(safeStartOf(this.#draft.content));
    }
  }

  #outcome(head: HttpReply<unknown>, otherwise: unknown): Outcome {
    if (!this.#error && this.#draft.state === 'open') {
      return { failure: { ...failureOf(otherwise), endedWithoutReason: this.#isDone } };
    }
    const body = this.#error ? { error: this.#error } : this.#draft.body();
    return outcomeOf({ ...head, body: Buffer.from(JSON.stringify(body)) }, this.api);
  }

  #take(events: StreamEvent[]): void {
    for (const event of events) {
      if (this.#isDone || event.kind === 'waiting') continue;
      this.#isStream = true;
      if (event.kind === 'chunk') this.#draft.add(event.chunk);
      if (event.kind === 'done') this.#draft.end?.();
      if (event.kind === 'error') this.#error = event.error;
      // Reading on would leave a hole in the text, or in a call's arguments.
      if (event.kind === 'unreadable' && this.#draft.state === 'open') this.#error = BROKEN_OFF;
      this.#isDone = event.kind !== 'chunk' || this.#draft.state === 'closed';
    }
  }
}
