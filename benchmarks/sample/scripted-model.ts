// A scripted stand-in for a model, so that the sample tasks and scenarios run with no API key.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import { messageOf } from '../../protocol/errors.js';
import { loadDataset } from '../gaia/data/dataset.js';
import { ChatRequest, nextReply, type Reply } from './conversation.js';
import { SAMPLE_FOLDER } from './folder.js';
import { SOLUTIONS } from './solutions.js';

const MAX_REQUEST_CHARS = 8_000_000;
/** Usage is an estimate: there is no tokenizer. */
const CHARS_PER_TOKEN = 4;
const NOT_THE_SAMPLE =
  'The scripted model answers only the bundled sample. For your own questions, set a model: ' +
  'LILITH_MODEL, with OPENAI_BASE_URL and OPENAI_API_KEY.';

interface Question {
  question: string;
  file: string;
}

/** Serves an OpenAI-compatible stand-in for a model, for GAIA's sample and the shipped scenarios. */
export async function startSampleModel(): Promise<{ baseUrl: string; close(): Promise<void> }> {
  // Loaded as a test split, so that the true answers never reach the model.
  const { tasks } = await loadDataset(SAMPLE_FOLDER, 'test');
  const questions = tasks.map(({ question, fileName }) => ({ question, file: fileName ?? '' }));

  const server = createServer((request, response) => {
    complete(request, questions).then(
      (completion) => send(response, 200, completion),
      (error) => {
        const message = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
        send(response, 400, { error: { message, type: 'invalid_request_error' } });
      },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function complete(request: IncomingMessage, questions: Question[]): Promise<object> {
  if (request.method !== 'POST' || request.url !== '/v1/chat/completions') {
    throw new Error('The scripted model serves only POST /v1/chat/completions.');
  }
  const body = await readBody(request);
  const chat = ChatRequest.parse(JSON.parse(body));

  const message = await replyTo(chat, questions);
  const prompt_tokens = Math.ceil(body.length / CHARS_PER_TOKEN);
  const completion_tokens = Math.ceil(JSON.stringify(message).length / CHARS_PER_TOKEN);
  return {
    id: `chatcmpl-${randomUUID()}`,
    object: 'chat.completion',
    created: Math.floor(Date.now() / 1000),
    model: chat.model,
    choices: [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
  };
}

async function replyTo(chat: ChatRequest, questions: Question[]): Promise<Reply> {
  const prompt = chat.messages.find((message) => message.role === 'user')?.content ?? '';
  const file = questions.find(({ question }) => prompt.includes(question))?.file ?? '';
  const script = SOLUTIONS[file];
  if (script) return nextReply(script, file, chat);

  const { scenarioReply } = await import('./scenario-replies.js');
  const reply = scenarioReply(chat);
  if (!reply) throw new Error(NOT_THE_SAMPLE);
  return reply;
}

async function readBody(request: IncomingMessage): Promise<string> {
  let body = '';
  for await (const chunk of request.setEncoding('utf8')) {
    body += chunk as string;
    if (body.length > MAX_REQUEST_CHARS) throw new Error(NOT_THE_SAMPLE);
  }
  return body;
}

function send(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
