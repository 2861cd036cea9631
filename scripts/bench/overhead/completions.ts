import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';

const BYTES_PER_TOKEN = 4;

export interface Reply {
  content: string | null;
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
}

/** Sends a chat completion, whole or as a stream of events. */
export function sendCompletion(
  response: ServerResponse,
  reply: Reply,
  request: { stream?: boolean; bytes: number },
): void {
  const head = { id: `chatcmpl-${randomUUID()}`, created: 0, model: 'scripted' };
  const prompt_tokens = Math.ceil(request.bytes / BYTES_PER_TOKEN);
  const completion_tokens = Math.ceil(JSON.stringify(reply).length / BYTES_PER_TOKEN);
  const total_tokens = prompt_tokens + completion_tokens;
  const usage = { prompt_tokens, completion_tokens, total_tokens };
  const finish_reason = reply.tool_calls ? 'tool_calls' : 'stop';
  const message = { role: 'assistant', ...reply };

  if (!request.stream) {
    const choices = [{ index: 0, message, finish_reason }];
    return sendJson(response, 200, { ...head, object: 'chat.completion', choices, usage });
  }
  const tool_calls = reply.tool_calls?.map((call, index) => ({ index, ...call }));
  const events = [
    { choices: [{ index: 0, delta: { ...message, tool_calls }, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ].map((event) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...event }));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end([...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
}

export function sendJson(response: ServerResponse, status: number, value: object): void {
  const body = Buffer.from(JSON.stringify(value));
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': body.length });
  response.end(body);
}
