import { fieldsOf, listOf, stringOf, type Fields } from '../../../agent/model/json.js';
import { DONE, EventReader, type StreamEvent } from '../../../agent/model/stream/events.js';
import type { Chunks } from '../../../agent/model/http.js';
import { MAX_REPLY_BYTES, type Upstream } from './upstream.js';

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
