import { getOrCreate } from '../../get-or-create.js';
import type { Api, Dialect, RawReply, WriteContext } from './api.js';
import { fieldsOf, isFields, listOf, stringOf, tryParse, without, type Fields } from '../json.js';
import type { AssistantMessage, Message, ModelRequest, ToolCall, ToolSpec } from '../model.js';
import { addedFields, extraOf } from '../repair/calls.js';
import { readContent } from '../repair/content.js';
import { ChatDraft } from './chat-stream.js';
import {
  CACHE_MARK,
  isWorthCaching,
  optionsFor,
  outputLimitOf,
  placesToMark,
  sendable,
} from './request.js';
import { portableTools } from './schema.js';

/** Fields that are read here, or that servers write but refuse to read. All others go back. */
const KNOWN_FIELDS = new Set([
  ...['role', 'content', 'refusal', 'tool_calls', 'function_call', 'tool_call_id', 'name'],
  ...['annotations', 'audio', 'images', 'citations', 'executed_tools', 'parsed', 'prefix'],
  ...['id', 'index', 'logprobs', 'finish_reason', 'stop_reason', 'usage'],
]);

const FAILED_FINISH = /^(error|insufficient_system_resource)$/;
/** OpenRouter's name for Claude, which it caches only where a request has marks. */
const CLAUDE_AT_A_GATEWAY = /^~?anthropic\//;
/** What Google asks for on a call that Gemini did not make. */
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** OpenAI's chat completions, which nearly every server speaks. */
export const chat: Api = {
  library: 'openai',
  path: '/chat/completions',
  prefersStream: false,
  optionalFields: ['stream_options', 'cache_control', 'tool_choice'],
  write,
  errorIn,
  read,
  newDraft: () => new ChatDraft(),
};

/** Messages never change, so each is written once, and then serialised once. */
const writtenIn = new WeakMap<Dialect, WeakMap<Message, WireMessage>>();

const wireTool = (tool: ToolSpec): Fields => ({ type: 'function', function: tool });

function write(request: ModelRequest, writing: WriteContext): Fields {
  const { endpoint, dialect, stream } = writing;
  const known = getOrCreate(writtenIn, dialect, () => new WeakMap<Message, WireMessage>());
  const messages = request.messages.map((message) =>
    getOrCreate(known, message, () => wireMessage(message, dialect)),
  );
  const isCached = CLAUDE_AT_A_GATEWAY.test(endpoint.model) && isWorthCaching(request, writing);
  const tools = portableTools(request.tools, wireTool);
  return {
    model: endpoint.model,
    [limitFieldOf(writing)]: outputLimitOf(endpoint),
    ...optionsFor(request, writing),
    ...(stream && { stream }),
    ...(stream && without({ stream_options: { include_usage: true } }, dialect.omitted)),
    tools: tools.length > 0 ? tools : undefined,
    messages: isCached ? withCacheMarks(messages) : messages,
  };
}

function limitFieldOf({ endpoint, dialect }: WriteContext): string {
  const names = ['max_tokens', 'max_completion_tokens'];
  if (endpoint.options?.max_completion_tokens) names.reverse();
  return names.find((name) => !dialect.omitted.includes(name)) ?? 'max_tokens';
}

type WireMessage = Fields & { role: string };

function wireMessage(message: Message, dialect: Dialect): WireMessage {
  if (message.role === 'assistant') return wireReply(message, dialect);
  const text = sendable(message.text);
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: text };
  const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
    type: 'image_url',
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return {
    role: message.role,
    content: images.length > 0 ? [...images, { type: 'text', text }] : text,
  };
}

function wireReply(message: AssistantMessage, dialect: Dialect): WireMessage {
  const added = acceptedFields(message, dialect);
  const calls = message.calls.map((call) => wireCall(call, dialect));
  return {
    role: 'assistant',
    ...(dialect.demanded.includes('reasoning_content') && { reasoning_content: ' ' }),
    ...added,
    content: contentOf(message, added.content),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function acceptedFields({ extra }: { extra?: string }, { omitted }: Dialect): Fields {
  return extra === undefined ? {} : without(fieldsOf(tryParse(extra)), omitted);
}

/** Puts reasoning that came inside the content back before the text. */
function contentOf({ text, calls }: AssistantMessage, reasoning: unknown): unknown {
  const said = calls.length > 0 ? text.toWellFormed() : sendable(text);
  if (Array.isArray(reasoning)) return reasoning.concat(said ? [{ type: 'text', text: said }] : []);
  return stringOf(reasoning).toWellFormed() + said || null;
}

function wireCall(call: ToolCall, dialect: Dialect): Fields {
  const added = acceptedFields(call, dialect);
  return {
    id: call.id,
    type: 'function',
    ...(dialect.demanded.includes('thought_signature') && { extra_content: NO_SIGNATURE }),
    ...added,
    function: { name: call.name, arguments: call.arguments, ...fieldsOf(added.function) },
  };
}

/** Only a part can have a mark. Unmarked messages are parts too, so that none changes its form. */
function withCacheMarks(messages: WireMessage[]): WireMessage[] {
  const places = placesToMark(messages);
  return messages.map((message, index) => {
    const { role, content } = message;
    if (role === 'assistant') return message;
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content);
    const isMarked = places.includes(index) || (index === 0 && role === 'system');
    const last = { ...fieldsOf(parts.at(-1)), ...(isMarked && { cache_control: CACHE_MARK }) };
    return { ...message, content: parts.with(-1, last) };
  });
}

function errorIn(body: Fields): unknown {
  const choice = fieldsOf(listOf(body.choices)[0]);
  if (choice.error) return choice.error;
  if (FAILED_FINISH.test(stringOf(choice.finish_reason))) {
    return 'the provider failed in the middle of its reply';
  }
  if (choice.message) return undefined;
  if (body.error) return body.error;
  // MiniMax
  if (fieldsOf(body.base_resp).status_code) return body.base_resp;
  return 'choices' in body || 'usage' in body ? undefined : body;
}

function read(body: Fields): RawReply {
  const choice = chosen(body);
  const given = choice.message ?? choice.delta ?? choice.text;
  const fields = isFields(given) ? given : { content: given };
  const content = readContent(fields.content);
  const places = [callsIn(fields.tool_calls), callsIn(fields.function_call), content.calls];
  return {
    text: content.text || stringOf(fields.refusal).toWellFormed(),
    calls: places.find((calls) => calls.length > 0) ?? [],
    finish: stringOf(choice.finish_reason),
    ...extraOf(addedFields(fields, KNOWN_FIELDS), { content: content.reasoning }),
  };
}

/** Some gateways give the text and each call as a choice of its own. */
function chosen(body: Fields): Fields {
  const choices = listOf(body.choices).map(fieldsOf);
  const calling = choices.find(({ message }) => callsIn(fieldsOf(message).tool_calls).length > 0);
  return calling ?? choices[0] ?? {};
}

function callsIn(value: unknown): Fields[] {
  return listOf(typeof value === 'string' ? tryParse(value) : value)
    .filter(isFields)
    .filter((call) => Object.values(call).some(Boolean));
}
