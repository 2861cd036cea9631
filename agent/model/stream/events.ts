import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { fieldsOf, isFields, listOf, tryParse, type Fields } from '../json.js';

export const DONE = '[DONE]';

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
