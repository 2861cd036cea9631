import { fingerprint } from '../../../protocol/codec.js';
import type { Api, Draft, RawReply, WriteContext } from './api.js';
import { OPENAI_HOST } from '../endpoint.js';
import { fieldsOf, isFields, listOf, stringOf, without, type Fields } from '../json.js';
import type { Message, ModelRequest, ToolSpec } from '../model.js';
import { readContent } from '../repair/content.js';
import { optionsFor, outputLimitOf, partsOf, sendable, type Layout } from './request.js';
import { portableTools } from './schema.js';

const LAST_EVENT = /^response\.(completed|incomplete|failed|done)$/;

/** OpenAI's Responses, used with no state: the server stores nothing, and reasoning comes back encrypted. */
export const responses: Api = {
  library: 'openai',
  path: '/responses',
  // A reply that takes long would otherwise be silent for all that time.
  prefersStream: true,
  optionalFields: ['include', 'prompt_cache_key', 'tool_choice'],
  write,
  errorIn,
  read,
  newDraft: () => new ResponseDraft(),
};

const LAYOUT: Layout = {
  isCall: ({ type }) => type === 'function_call',
  isReasoning: ({ type }) => type === 'reasoning',
  textPart: (content) => ({ type: 'message', role: 'assistant', content }),
  callPart: ({ id, name, arguments: args }, given) => ({
    type: 'function_call',
    ...given,
    call_id: id,
    name,
    arguments: args,
  }),
};

/** Strict mode is the default here, and would make every argument a required one. */
const wireTool = (tool: ToolSpec): Fields => ({ type: 'function', ...tool, strict: false });

function write(request: ModelRequest, writing: WriteContext): Fields {
  const { endpoint, dialect, stream } = writing;
  const [first, ...rest] = request.messages;
  const isInstructed = first?.role === 'system';
  const optional = {
    include: ['reasoning.encrypted_content'],
    prompt_cache_key: cacheKeyOf(request, writing),
  };
  const tools = portableTools(request.tools, wireTool);
  return {
    model: endpoint.model,
    store: false,
    max_output_tokens: outputLimitOf(endpoint),
    ...without(optional, dialect.omitted),
    ...renamed(optionsFor(request, writing)),
    ...(stream && { stream }),
    instructions: isInstructed ? sendable(first.text) : undefined,
    tools: tools.length > 0 ? tools : undefined,
    input: (isInstructed ? rest : request.messages).flatMap(itemsOf),
  };
}

/** OpenAI sends requests with one key to one cache. A conversation is known by its opening. */
function cacheKeyOf(
  { tier, messages }: ModelRequest,
  { endpoint }: WriteContext,
): string | undefined {
  if (tier !== 'agent' || !OPENAI_HOST.test(new URL(endpoint.baseUrl).hostname)) return undefined;
  return fingerprint(messages.find(({ role }) => role === 'user')?.text ?? '');
}

/** An option that was written for chat keeps its meaning. */
function renamed(options: Fields): Fields {
  const { reasoning_effort: effort, verbosity, response_format: given, ...rest } = options;
  const { json_schema: schema, ...kind } = fieldsOf(given);
  const format = given ? { ...kind, ...fieldsOf(schema) } : undefined;
  if (effort) rest.reasoning = { effort, ...fieldsOf(rest.reasoning) };
  if (verbosity || format) rest.text = { verbosity, format, ...fieldsOf(rest.text) };
  return rest;
}

function itemsOf(message: Message): Fields[] {
  if (message.role === 'assistant') return partsOf(message, LAYOUT);
  const text = sendable(message.text);
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: message.callId, output: text }];
  }
  const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
    type: 'input_image',
    image_url: `data:${mediaType};base64,${base64}`,
    detail: 'auto',
  }));
  const content = images.length > 0 ? [...images, { type: 'input_text', text }] : text;
  return [{ role: message.role, content }];
}

function errorIn(body: Fields): unknown {
  if (body.error) return body.error;
  if (body.status === 'failed' || body.status === 'cancelled') {
    return 'the provider failed in the middle of its reply';
  }
  return Array.isArray(body.output) ? undefined : body;
}

function read(body: Fields, { max_output_tokens: limit }: Fields): RawReply {
  const items = listOf(body.output).filter(isFields);
  const messages = items.filter(({ type }) => type === 'message');
  const texts = messages.map(({ content }) => readContent(content).text).filter(Boolean);
  // Commentary announces a call, and is no answer.
  const usualFinish = messages.at(-1)?.phase === 'commentary' ? 'tool_calls' : 'stop';
  // llama.cpp calls a reply complete that has run into the limit.
  const isAtLimit = limit !== undefined && fieldsOf(body.usage).output_tokens === limit;
  return {
    text: texts.join('\n\n'),
    calls: items
      .filter(LAYOUT.isCall)
      .map(({ call_id: id, name, arguments: args }) => ({ id, name, arguments: args })),
    finish: isAtLimit
      ? 'length'
      : stringOf(fieldsOf(body.incomplete_details).reason) || usualFinish,
    ...keptOf(items),
  };
}

/** Reasoning that is only an id cannot go back, since the server has stored nothing under it. */
function keptOf(items: Fields[]): Pick<RawReply, 'extra'> {
  const reasoning = items.filter(LAYOUT.isReasoning);
  const isWhole = reasoning.every(
    (item) => item.encrypted_content || listOf(item.content).length > 0,
  );
  if (!isWhole || (reasoning.length === 0 && !items.some(({ phase }) => phase))) return {};
  const kept = items.map((item) => {
    if (LAYOUT.isCall(item)) return { type: item.type, id: item.id };
    if (LAYOUT.isReasoning(item)) return without(item, ['status']);
    if (!Array.isArray(item.content)) return item;
    return { ...item, content: item.content.map((part) => without(fieldsOf(part), ['logprobs'])) };
  });
  return { extra: JSON.stringify(kept) };
}

/** The last event holds the whole response. Where it leaves the output out, earlier ones have it. */
class ResponseDraft implements Draft {
  content = '';
  #response: Fields | undefined;
  readonly #items: unknown[] = [];

  get state(): Draft['state'] {
    return this.#response ? 'closed' : 'open';
  }

  add({ type, delta, item, response }: Fields): void {
    const isNewMessage = type === 'response.output_item.added' && fieldsOf(item).type === 'message';
    if (isNewMessage && this.content !== '') this.content += '\n\n';
    if (type === 'response.output_text.delta') this.content += stringOf(delta);
    if (type === 'response.output_item.done') this.#items.push(item);
    if (LAST_EVENT.test(stringOf(type))) this.#response = fieldsOf(response);
  }

  body(): Fields {
    const whole = listOf(this.#response?.output);
    const output = whole.length > 0 ? whole : this.#items;
    const lacksText =
      this.content !== '' && !output.some((item) => fieldsOf(item).type === 'message');
    return {
      ...this.#response,
      output: lacksText ? [LAYOUT.textPart(this.content), ...output] : output,
    };
  }
}
