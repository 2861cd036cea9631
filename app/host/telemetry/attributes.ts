// The names are those of OpenTelemetry's semantic conventions for generative AI.
import type { Attributes } from '@opentelemetry/api';
import { apiOf, type Endpoint } from '../../../agent/model/endpoint.js';
import type { Message, ModelReply, ModelRequest } from '../../../agent/model/model.js';
import { clip } from '../../../agent/text/clip.js';
import { partsOf, splitScope, type Address } from '../../../protocol/address.js';

const MAX_TEXT_CHARS = 10_000;

export function agentAttributes(name: string, address: Address): Attributes {
  return {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.provider.name': 'openai',
    'gen_ai.agent.name': name,
    'gen_ai.agent.id': address,
    'gen_ai.conversation.id': splitScope(partsOf(address).scope).name,
  };
}

export function requestAttributes(endpoint: Endpoint, { tier }: ModelRequest): Attributes {
  const { model, baseUrl } = endpoint;
  const { hostname, port, protocol } = new URL(baseUrl);
  return {
    'gen_ai.operation.name': 'chat',
    // It names the protocol, whoever serves it.
    'gen_ai.provider.name': apiOf(endpoint) === 'messages' ? 'anthropic' : 'openai',
    'gen_ai.request.model': model,
    'server.address': hostname,
    'server.port': Number(port || (protocol === 'https:' ? 443 : 80)),
    'lilith.tier': tier,
  };
}

export function replyAttributes(reply: ModelReply): Attributes {
  const { inputTokens, cachedTokens, cacheWriteTokens, outputTokens } = reply.usage;
  return {
    'gen_ai.response.finish_reasons': [finishReasonOf(reply)],
    'gen_ai.usage.input_tokens': inputTokens,
    'gen_ai.usage.cache_read.input_tokens': cachedTokens,
    'gen_ai.usage.cache_creation.input_tokens': cacheWriteTokens,
    'gen_ai.usage.output_tokens': outputTokens,
  };
}

export function chatContent({ messages }: ModelRequest, reply: ModelReply): Attributes {
  const output = { ...withParts(reply.message), finish_reason: finishReasonOf(reply) };
  return {
    'gen_ai.input.messages': JSON.stringify(messages.map(withParts)),
    'gen_ai.output.messages': JSON.stringify([output]),
  };
}

export function toolAttributes(name: string, stepName: string): Attributes {
  return {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
    'gen_ai.tool.type': 'function',
    'lilith.step': stepName,
  };
}

export function toolContent(args: string, result: string): Attributes {
  return {
    'gen_ai.tool.call.arguments': clip(args, MAX_TEXT_CHARS),
    'gen_ai.tool.call.result': clip(result, MAX_TEXT_CHARS),
  };
}

function finishReasonOf({ flaw, message }: ModelReply): string {
  if (flaw === 'cut-off') return 'length';
  return message.calls.length > 0 ? 'tool_call' : 'stop';
}

function withParts(message: Message): { role: string; parts: object[] } {
  const { role } = message;
  const content = clip(message.text, MAX_TEXT_CHARS);
  if (role === 'tool') {
    return { role, parts: [{ type: 'tool_call_response', id: message.callId, response: content }] };
  }
  const calls = (role === 'assistant' ? message.calls : []).map((call) => ({
    type: 'tool_call',
    id: call.id,
    name: call.name,
    arguments: clip(call.arguments, MAX_TEXT_CHARS),
  }));
  return { role, parts: [...(content === '' ? [] : [{ type: 'text', content }]), ...calls] };
}
