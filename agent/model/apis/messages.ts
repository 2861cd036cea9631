import type { Api, Draft, RawReply, WriteContext } from './api.js';
import { fieldsOf, isFields, listOf, stringOf, tryParse, type Fields } from '../json.js';
import type { Message, ModelRequest, ToolSpec } from '../model.js';
import { readContent } from '../repair/content.js';
import {
  CACHE_MARK,
  isWorthCaching,
  optionsFor,
  outputLimitOf,
  partsOf,
  placesToMark,
  sendable,
  thinkingBudgetOf,
  type Layout,
} from './request.js';
import { portableTools } from './schema.js';

/** The API demands a limit. Every current Claude takes this one, and is paid only for what it writes. */
const DEFAULT_OUTPUT_TOKENS = 32_000;
/** A server counts the limit against the context window. */
const OUTPUT_SHARE_OF_WINDOW = 0.2;

/** The field of a block to which each kind of delta adds, under the same name. */
const DELTA_FIELDS = ['text', 'thinking', 'signature', 'partial_json'];

/** Anthropic's Messages, with cache marks, and thinking sent back as it was signed. */
export const messages: Api = {
  library: 'anthropic',
  path: '/v1/messages',
  // Anthropic drops a connection that is silent for long.
  prefersStream: true,
  optionalFields: ['cache_control', 'tool_choice'],
  write,
  errorIn: (body) => body.error ?? (Array.isArray(body.content) ? undefined : body),
  read,
  newDraft: () => new MessageDraft(),
};

const LAYOUT: Layout = {
  isCall: ({ type }) => type === 'tool_use',
  isReasoning: ({ type }) => type === 'thinking' || type === 'redacted_thinking',
  textPart: (text) => ({ type: 'text', text }),
  callPart: ({ id, name, arguments: args }) => ({
    type: 'tool_use',
    id,
    name,
    input: tryParse(args),
  }),
};

interface Turn {
  role: 'user' | 'assistant';
  content: Fields[];
}

const wireTool = ({ parameters, ...tool }: ToolSpec): Fields => ({
  ...tool,
  input_schema: parameters,
});

function write(request: ModelRequest, writing: WriteContext): Fields {
  const { endpoint, stream } = writing;
  const system = request.messages.filter(({ role }) => role === 'system').flatMap(blocksOf);
  const turns = turnsOf(request.messages.filter(({ role }) => role !== 'system'));
  if (isWorthCaching(request, writing)) {
    const marked = [system, ...placesToMark(turns).map((index) => turns[index]?.content)];
    for (const blocks of marked) Object.assign(blocks?.at(-1) ?? {}, { cache_control: CACHE_MARK });
  }
  const options = renamed(optionsFor(request, writing));
  if (fieldsOf(options.thinking).type === 'enabled' && !mayThink(turns)) delete options.thinking;
  const tools = portableTools(request.tools, wireTool);
  return {
    model: endpoint.model,
    max_tokens: outputLimitOf(endpoint) ?? defaultLimit(writing),
    ...options,
    ...(stream && { stream }),
    system: system.length > 0 ? system : undefined,
    tools: tools.length > 0 ? tools : undefined,
    messages: turns,
  };
}

function defaultLimit({ endpoint, dialect }: WriteContext): number {
  const { contextWindow = Infinity } = endpoint;
  const forThinking = thinkingBudgetOf(endpoint);
  const usual = Math.min(DEFAULT_OUTPUT_TOKENS, Math.ceil(contextWindow * OUTPUT_SHARE_OF_WINDOW));
  return dialect.maxOutputTokens ?? Math.max(usual, Math.ceil(forThinking + usual / 4));
}

/** Thinking with a budget cannot begin in the middle of a round of calls that began without it. */
function mayThink(turns: Turn[]): boolean {
  const asked = turns.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  );
  const replies = turns.slice(asked + 1).filter(({ role }) => role === 'assistant');
  return replies.length === 0 || replies.some(({ content }) => content.some(LAYOUT.isReasoning));
}

/** An option that was written for chat keeps its meaning. */
function renamed(options: Fields): Fields {
  const { reasoning_effort: effort, stop, parallel_tool_calls: isParallel, ...rest } = options;
  const choice = rest.tool_choice;
  if (effort) rest.output_config = { effort, ...fieldsOf(rest.output_config) };
  if (stop) rest.stop_sequences = listOf(stop);
  if (typeof choice === 'string') {
    rest.tool_choice = { type: choice === 'required' ? 'any' : choice };
  }
  if (isParallel === false && choice !== 'none') {
    rest.tool_choice = {
      type: 'auto',
      ...fieldsOf(rest.tool_choice),
      disable_parallel_tool_use: true,
    };
  }
  return rest;
}

/** Roles alternate, so the results of one reply's calls share a message. */
function turnsOf(conversation: Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const message of conversation) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

function blocksOf(message: Message): Fields[] {
  if (message.role === 'assistant') return partsOf(message, LAYOUT);
  const text = sendable(message.text);
  if (message.role === 'tool') {
    return [{ type: 'tool_result', tool_use_id: message.callId, content: text }];
  }
  const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: base64 },
  }));
  return [...images, { type: 'text', text }];
}

function read(body: Fields): RawReply {
  const blocks = listOf(body.content).filter(isFields);
  const finish = stringOf(body.stop_reason);
  // The input of a call that was cut off is sound JSON with fields missing.
  const cutOff = finish === 'max_tokens' ? blocks.at(-1) : undefined;
  const calls = blocks.filter(LAYOUT.isCall).map((block) => ({
    id: block.id,
    name: block.name,
    arguments: block === cutOff ? undefined : block.partial_json || block.input,
  }));
  const kept = blocks.flatMap((block) => {
    if (LAYOUT.isCall(block)) return { type: block.type };
    if (block.type !== 'text') return block;
    return stringOf(block.text).trim() === '' ? [] : { type: 'text', text: block.text };
  });
  return {
    text: readContent(blocks.filter(({ type }) => type === 'text')).text,
    calls,
    finish,
    ...(blocks.some(LAYOUT.isReasoning) && { extra: JSON.stringify(kept) }),
  };
}

class MessageDraft implements Draft {
  state: Draft['state'] = 'open';
  #message: Fields = {};
  readonly #usage: Fields = {};
  readonly #blocks = new Map<unknown, Fields>();

  get content(): unknown {
    return [...this.#blocks.values()].filter(({ type }) => type === 'text');
  }

  add({ type, index, message, content_block: block, delta, usage }: Fields): void {
    if (type === 'message_start') this.#message = fieldsOf(message);
    if (type === 'content_block_start') this.#blocks.set(index, fieldsOf(block));
    if (type === 'content_block_delta') extend(this.#blocks.get(index) ?? {}, fieldsOf(delta));
    if (type === 'message_delta') Object.assign(this.#message, delta);
    if (type === 'message_delta' && this.#message.stop_reason) this.state = 'finished';
    if (type === 'message_stop') this.state = 'closed';
    // Later counts replace earlier ones, but some servers send nought for those that they gave before.
    for (const [name, count] of Object.entries(fieldsOf(usage ?? fieldsOf(message).usage))) {
      if (count) this.#usage[name] = count;
    }
  }

  body(): Fields {
    return { ...this.#message, content: [...this.#blocks.values()], usage: this.#usage };
  }
}

function extend(block: Fields, delta: Fields): void {
  for (const field of DELTA_FIELDS) {
    if (field in delta) block[field] = stringOf(block[field]) + stringOf(delta[field]);
  }
}
