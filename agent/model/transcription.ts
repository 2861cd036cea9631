import type { OpenAI } from 'openai';
import { chat } from './apis/chat.js';
import type { Endpoint } from './endpoint.js';
import { failureOf, outcomeOf, type Outcome } from './failure.js';
import { fieldsOf, stringOf, tryParse, type Fields } from './json.js';
import { audioUsageOf } from './metering.js';
import type { Recording, Transcript } from './model.js';
import type { HttpReply } from './http.js';
import { whole, type Transport } from './transport.js';

/** A tier that is not set has the agent's options, most of which this route would refuse. */
const AUDIO_OPTIONS = ['language', 'prompt', 'temperature', 'chunking_strategy'];

/** One attempt. A fault of the network is an outcome like any other. */
export async function upload(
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

export function transcriptOf(reply: Fields, recording: Recording): Transcript {
  const text = stringOf(reply.text).trim().toWellFormed();
  return { text, usage: audioUsageOf(reply, recording, text) };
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
