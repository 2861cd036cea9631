// Real replies, each read by the client and by the plain readers here.
import { isDeepStrictEqual } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createModel } from '../../../dist/agent/model/client.js';
import { costOf, Tier } from '../../../dist/protocol/usage.js';
import { RECORDED, recordingsOf } from '../../support/providers/recordings.js';
import { withServer } from '../../support/server.js';
import { testWithShared } from '../../support/shared.js';

const QUESTION = { role: 'user', text: 'What does the recording say?' };
const TICKS_PER_DOLLAR = 1e10;
const THINK_TAGS = /^<think>.*?(<\/think>|$)/s;

/** Several choices, audio, a provider's own tools, and compaction on the server. */
function isNeverAskedFor({ request, body }) {
  return (
    request.n > 1 ||
    request.modalities ||
    /"executed_tools":\s*\[\s*\{|"type":\s*"compaction"/.test(body)
  );
}

const isStream = ({ status, request }) => status === 200 && request.stream;
const isGarbled = ({ body }) => body.includes('tool_use_failed');
const ofType = (list, type) => list.filter((item) => item.type === type);
const joined = (parts) => parts.map(({ text }) => text).join('');

function eventsOf(row) {
  if (!isStream(row)) return [JSON.parse(row.body)];
  return [...row.body.matchAll(/^data: ?(\{.*)$/gm)].map(([, json]) => JSON.parse(json));
}

function statedCost({ cost, cost_details: details, is_byok: hasOwnKey, cost_in_usd_ticks: ticks }) {
  // With the user's own key, OpenRouter's `cost` is only its fee.
  if (hasOwnKey) return cost + details.upstream_inference_cost;
  // Azure sends xAI's field, always as nought.
  return cost?.total_cost ?? cost ?? (ticks ? ticks / TICKS_PER_DOLLAR : undefined);
}

function openAiUsage(usage, input, details) {
  const read = details?.cached_tokens ?? usage.cached_tokens ?? usage.num_cached_tokens ?? 0;
  // Some servers state more than the prompt holds, or count a token as both read and written.
  const cached = Math.min(read, input);
  const written = Math.min(details?.cache_write_tokens ?? 0, input - cached);
  return { input, cached, written, output: usage.total_tokens - input, cost: statedCost(usage) };
}

const READERS = {
  chat(events, isStreamed) {
    let text = '';
    const calls = [];
    for (const choice of events.flatMap(({ choices }) => choices ?? [])) {
      const { content, tool_calls: pieces } = (isStreamed ? choice.delta : choice.message) ?? {};
      text += Array.isArray(content) ? joined(ofType(content, 'text')) : (content ?? '');
      for (const { index, id, function: called } of pieces ?? []) {
        const call = (calls[isStreamed ? index : calls.length] ??= {
          id,
          name: called.name,
          json: '',
        });
        call.json += called.arguments ?? '';
      }
    }
    const usage = events.map((event) => event.usage ?? event.x_groq?.usage).findLast(Boolean);
    return {
      text: text.replace(THINK_TAGS, ''),
      calls: calls.filter(Boolean),
      ...openAiUsage(usage, usage.prompt_tokens, usage.prompt_tokens_details),
    };
  },

  responses(events) {
    const { output, usage } = events.at(-1).response ?? events[0];
    return {
      text: joined(ofType(output, 'message').flatMap(({ content }) => content)),
      calls: ofType(output, 'function_call').map((call) => ({
        ...call,
        id: call.call_id,
        json: call.arguments,
      })),
      ...openAiUsage(usage, usage.input_tokens, usage.input_tokens_details),
    };
  },

  messages(events) {
    const { content, usage } = events[0].message ?? events[0];
    for (const { index, content_block: block, delta, usage: later } of events.slice(1)) {
      if (block) content[index] = { ...block, json: '' };
      if (delta?.text) content[index].text += delta.text;
      if (delta?.partial_json) content[index].json += delta.partial_json;
      Object.assign(usage, later);
    }
    const { cache_read_input_tokens: cached = 0, cache_creation_input_tokens: written = 0 } = usage;
    return {
      text: joined(ofType(content, 'text')),
      calls: ofType(content, 'tool_use').map((use) => ({
        json: JSON.stringify(use.input),
        ...use,
      })),
      input: usage.input_tokens + cached + written,
      cached,
      written,
      output: usage.output_tokens,
    };
  },
};

function errorKindOf({ status, body }) {
  if (isGarbled({ body })) return 'garbled call';
  if (status === 401 || body.includes('Incorrect API key')) return 'key';
  if (status === 404 || body.includes('model_not_found')) return 'model';
  if (status === 429) return 'outage';
  return /too long|context (length|window)/.test(body)
    ? 'ContextOverflowError'
    : 'RequestRefusedError';
}

const comparable = ({ text, calls, cost, ...tokens }) => ({
  text: text.trim(),
  calls: calls.map(({ id, name, json }) => [id, name, JSON.parse(json || '{}')]),
  cost: cost?.toFixed(9),
  // No prompt is empty, so a count of nought is no count.
  tokens: tokens.input > 0 ? tokens : 'estimated',
});

function expectedOf(row) {
  const events = eventsOf(row);
  if (row.status !== 200 || events.some(({ error }) => error)) return { error: errorKindOf(row) };
  return comparable(READERS[row.api](events, isStream(row)));
}

function toolsOf({ tools = [] }) {
  return tools.map((tool) => {
    const { name, parameters, input_schema: schema } = tool.function ?? tool;
    return { name, description: name, parameters: parameters ?? schema ?? { type: 'object' } };
  });
}

async function actualOf(row, model) {
  let heard = '';
  const listeners = { onText: (piece) => (heard += piece), onTakeBack: () => (heard = '') };
  const request = { tier: 'agent', messages: [QUESTION], tools: toolsOf(row.request) };
  try {
    const signal = new AbortController().signal;
    const { message, usage, flaw } = await model.reply(
      { ...request, ...(row.request.stream && listeners) },
      signal,
    );
    // The server could not read what its model wrote, so the agent repairs the call or asks again.
    const isMended = flaw === 'unreadable-call' || message.calls.length > 0;
    if (isGarbled(row) && isMended) {
      return { error: 'garbled call' };
    }
    if (isStream(row)) assert.is(heard.trim(), message.text.trim(), 'the listener heard otherwise');
    return comparable({
      text: message.text,
      calls: message.calls.map((call) => ({ ...call, json: call.arguments })),
      cost: costOf({ agent: usage }, {}) ?? undefined,
      input: usage.unmeteredCalls > 0 ? 0 : usage.inputTokens,
      cached: usage.cachedTokens,
      written: usage.cacheWriteTokens ?? 0,
      output: usage.outputTokens,
    });
  } catch (error) {
    return {
      error: error.kind ?? error.name,
      cause: error.message,
    };
  }
}

const COUNTS = {
  chat: { read: 805, leftOut: 2 },
  responses: { read: 368, leftOut: 1 },
  messages: { read: 287, leftOut: 0 },
};

for (const [api, counts] of Object.entries(COUNTS)) {
  testWithShared(test, RECORDED)(`every recorded reply on ${api} gives what it holds`, async () => {
    const all = recordingsOf(api);
    const rows = all.filter((row) => !isNeverAskedFor(row));
    const misread = [];
    let row;
    const serve = (_, response) => {
      const type = isStream(row) ? 'text/event-stream' : 'application/json';
      response.writeHead(row.status, { 'content-type': type }).end(row.body);
    };

    await withServer(serve, async (url) => {
      const endpoint = {
        api,
        model: 'recorded',
        baseUrl: `${url}/v1`,
        apiKey: 'sk-recorded',
        retries: 0,
      };
      const model = createModel(Object.fromEntries(Tier.options.map((tier) => [tier, endpoint])));
      for (row of rows) {
        const expected = expectedOf(row);
        const { cause, ...actual } = await actualOf(row, model);
        // The client makes up an id where the server gave none.
        expected.calls?.forEach((call, index) => (call[0] ||= actual.calls?.[index]?.[0]));
        if (!isDeepStrictEqual(actual, expected)) {
          misread.push({ source: row.source, expected, actual, cause });
        }
      }
    });

    assert.is(misread.length, 0, JSON.stringify(misread, null, 1));
    assert.equal({ read: rows.length, leftOut: all.length - rows.length }, counts);
  });
}

test.run();
