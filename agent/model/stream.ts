import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Api, Draft } from './apis/api.js';
import { failureOf, outcomeOf, type Outcome } from './failure.js';
import type { Chunks, HttpReply } from './http.js';
import { fieldsOf, isFields, listOf, tryParse, type Fields } from './json.js';
import type { ModelRequest } from './model.js';
import { OPENING_TAG, readContent } from './repair/content.js';
import { MARKER } from './repair/written-calls.js';
import { whole } from './transport.js';

export const DONE = '[DONE]';
const BROKEN_OFF = 'the stream ended in the middle of the reply';

/** What follows one of these may prove to be reasoning or a call, so it waits for the whole reply. */
const DOUBTFUL = new RegExp(
  [
    `(?<!\`)(?:${OPENING_TAG.source}|${MARKER.source}|<[|｜])`,
    /^(?:```\w{0,9}\s)?\[?\s?\{\s{0,9}"(?:name|tool\w{0,9}|function\w{0,9}|action)"/.source,
  ].join('|'),
  'im',
);

/** An opener this near the end may be the start of something doubtful. */
const UNDECIDED_CHARS = 24;
const OPENER = /[<[{`◁]/;
/** The first half of a character whose second is still to come reads as this. */
const HALF_CHARACTER = /\uFFFD$/;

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
    private readonly shown: StreamedText | undefined,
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

export type StreamEvent =
  | { kind: 'chunk'; chunk: Fields }
  | { kind: 'error'; error: unknown }
  | { kind: 'waiting' | 'unreadable' | 'done' };

/** Reads the server-sent events of a streamed completion, however its bytes are divided. */
export class EventReader {
  readonly #events: StreamEvent[] = [];
  readonly #utf8 = new TextDecoder();
  readonly #parser;

  constructor(maxBufferSize?: number) {
    this.#parser = createParser({
      onEvent: (message) => this.#events.push(eventOf(message)),
      onComment: () => this.#events.push({ kind: 'waiting' }),
      onError: ({ field, value = '' }) => {
        // llama.cpp has sent its errors in a field of their own.
        if (field === 'error') this.#events.push(eventOf({ event: 'error', data: value }));
      },
      maxBufferSize,
    });
  }

  read(bytes: Uint8Array): StreamEvent[] {
    this.#parser.feed(this.#utf8.decode(bytes, { stream: true }));
    return this.#events.splice(0);
  }

  /** Some servers leave out the blank line after their last event. */
  end(): StreamEvent[] {
    this.#parser.feed('\n\n');
    return this.#events.splice(0);
  }
}

function eventOf(message: EventSourceMessage): StreamEvent {
  if (!message.data || message.event === 'ping') return { kind: 'waiting' };
  if (message.data.startsWith(DONE)) return { kind: 'done' };
  const chunk = tryParse(message.data);
  const error = errorIn(message, chunk);
  if (error) return { kind: 'error', error };
  return isFields(chunk) ? { kind: 'chunk', chunk } : { kind: 'unreadable' };
}

function errorIn(message: EventSourceMessage, chunk: unknown): unknown {
  const { error, choices, object } = fieldsOf(chunk);
  const stated = error ?? fieldsOf(listOf(choices)[0]).error;
  const isAllError = message.event === 'error' || object === 'error';
  return stated ?? (isAllError ? (chunk ?? message.data) : undefined);
}

/** What a listener has been shown of one reply, through all its attempts. */
export class StreamedText {
  #text = '';

  constructor(private readonly listener: Pick<ModelRequest, 'onText' | 'onTakeBack'>) {}

  get text(): string {
    return this.#text;
  }

  /** A retry that begins with the same words goes on where the last attempt broke off. */
  extendTo(start: string): void {
    if (!this.#text.startsWith(start.trim())) this.become(start);
  }

  become(whole: string): void {
    const text = whole.trim();
    if (!text.startsWith(this.#text)) {
      this.listener.onTakeBack?.();
      this.#text = '';
    }
    if (text !== this.#text) this.listener.onText?.(text.slice(this.#text.length));
    this.#text = text;
  }
}

/** The part of an unfinished message's content that can be shown. */
function safeStartOf(content: unknown): string {
  const { text } = readContent(content);
  const sure = text.slice(0, DOUBTFUL.exec(text)?.index);
  const tail = sure.slice(-UNDECIDED_CHARS);
  const held = tail.length - (OPENER.exec(tail)?.index ?? tail.length);
  return sure.slice(0, sure.length - held).replace(HALF_CHARACTER, '');
}
