import * as assert from 'uvu/assert';
import { chat } from '../../../dist/agent/model/apis/chat.js';
import { createModel } from '../../../dist/agent/model/client.js';
import { USUAL_DIALECT } from '../../../dist/agent/model/dialect.js';
import { repairReply } from '../../../dist/agent/model/call.js';
import { usageOf } from '../../../dist/agent/model/metering.js';
import { Tier } from '../../../dist/protocol/usage.js';
import { sendJson, withServer } from '../../support/server.js';

export { assertAcceptable } from './strict.js';

export const KEY = 'sk-test-0123456789abcdef';
export const QUESTION = { role: 'user', text: 'What does note.txt say?' };

function tool(name, properties) {
  return { name, description: name, parameters: { type: 'object', properties } };
}

export const TOOLS = [
  tool('read_file', { path: { type: 'string' }, limit: { type: 'integer' } }),
  tool('run_python', { code: { type: 'string' } }),
];

export function completion(message, finish = 'stop') {
  return {
    choices: [{ message: { role: 'assistant', ...message }, finish_reason: finish }],
    usage: { prompt_tokens: 120, completion_tokens: 18 },
  };
}

export const ANSWER = { body: completion({ content: 'FINAL ANSWER: 42' }) };

export function wireCall(args, fields) {
  const call = { name: 'read_file', arguments: args };
  return { id: 'call_1', type: 'function', function: call, ...fields };
}

/** Repairs a completion without the round trip. */
export function repair(body, request) {
  const whole = { tier: 'agent', messages: [QUESTION], tools: TOOLS, ...request };
  const reply = repairReply(chat.read(body), whole);
  const bytes = { sent: 1000, received: 100 };
  return { ...reply, usage: usageOf(body, bytes, reply.flaw === 'empty') };
}

/** A request as it goes to a chat server. */
export function chatBody(request) {
  const writing = { endpoint: { model: 'test-model' }, dialect: USUAL_DIALECT, stream: false };
  return JSON.parse(JSON.stringify(chat.write(request, writing)));
}

export function callsOf({ message }) {
  return message.calls.map((call) => [call.name, JSON.parse(call.arguments)]);
}

/** The history after `message`, with a result for each of its calls. */
export function answered(history, message) {
  const results = message.calls.map(({ id }) => ({ role: 'tool', callId: id, text: 'Done.' }));
  return [...history, message, ...results];
}

/**
 * Serves `replies` in order, and the last one for ever, to a client that records its waits
 * instead of waiting. A reply is `{ status, body, headers }` or a function of the response.
 */
export function withProvider(replies, use, { endpoint, options } = {}) {
  const requests = [];
  const waits = [];
  const notices = [];

  function serve(request, response, raw) {
    const body = JSON.parse(raw);
    const reply = replies[Math.min(requests.length, replies.length - 1)];
    requests.push({ url: request.url, headers: request.headers, body });
    if (typeof reply === 'function') return reply(response, body);
    const { status = 200, headers } = reply;
    if (typeof reply.body === 'string') return response.writeHead(status, headers).end(reply.body);
    sendJson(response, status, reply.body, headers);
  }

  return withServer(serve, (url) => {
    const own = typeof endpoint === 'function' ? endpoint(url) : endpoint;
    const settings = { model: 'test-model', baseUrl: `${url}/v1`, apiKey: KEY, ...own };
    const model = createModel(Object.fromEntries(Tier.options.map((tier) => [tier, settings])), {
      onRetry: (notice) => notices.push(notice),
      sleep: async (milliseconds) => void waits.push(milliseconds),
      ...options,
    });
    const ask = (request, signal = new AbortController().signal) =>
      model.reply({ tier: 'agent', messages: [QUESTION], tools: TOOLS, ...request }, signal);
    return use({ ask, requests, waits, notices });
  });
}

export function errorOf(promise) {
  return promise.then(
    () => assert.unreachable('the call succeeded'),
    (error) => error,
  );
}
