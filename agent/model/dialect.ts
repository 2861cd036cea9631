import type { Api, Dialect } from './apis/api.js';
import { LIMIT_FIELDS, outputLimitOf, thinkingBudgetOf } from './apis/request.js';
import type { Endpoint } from './endpoint.js';
import { diagnose, type Failure } from './failure.js';
import { fieldsOf, tryParse, type Fields } from './json.js';
import type { Message } from './model.js';

export const USUAL_DIALECT: Dialect = { omitted: [], demanded: [] };

const REFUSING_STATUSES = [400, 403, 422, 501];
const UNKNOWN_FIELD =
  /unsupported|not (supported|permitted|allowed)|unrecognized|unknown|unexpected|extra_forbidden|additional propert/i;
const NAMES_STREAMING = /\bstream(ing)?\b/i;
const WANTS_SHORT_IDS = /tool.call.id.{0,200}length of 9/i;
const DEMANDABLE_FIELDS = ['thought_signature', 'reasoning_content'];
/** The limits of older and smaller models. */
const LOWER_OUTPUT_LIMITS = [8192, 4096];

/** A request that failed. */
export interface Refusal {
  failure: Failure;
  body: Fields;
  messages: readonly Message[];
  /** Whether the server has answered any request yet. */
  isProven: boolean;
}

/** Another way to write the request that the server may take, or undefined if there is none. */
export function adapted(
  dialect: Dialect,
  { api, endpoint }: { api: Api; endpoint: Endpoint },
  { failure, body, messages, isProven }: Refusal,
): Dialect | undefined {
  if (!REFUSING_STATUSES.includes(failure.status)) return undefined;
  const { omitted, demanded } = dialect;
  const complaint = failure.message.replace(/include_?usage/i, 'stream_options');
  const isNamed = (field: string): boolean => mentions(complaint, field);
  const omitting = (...fields: string[]): Dialect => ({
    ...dialect,
    omitted: [...omitted, ...fields],
  });
  const isSent = (field: string): boolean =>
    !omitted.includes(field) && JSON.stringify(body).includes(`"${field}":`);

  const optional = api.optionalFields.find(
    (field) => isNamed(field) && isSent(field) && !isConfigured(field, endpoint, body),
  );
  if (optional) return omitting(optional);

  if (NAMES_STREAMING.test(complaint) && (body.stream || dialect.streams === undefined)) {
    return { ...dialect, streams: !body.stream };
  }
  // Once the server has taken a limit, an overflow is the prompt's fault.
  const isLimitTooHigh = isNamed('max_tokens') && !(isProven && diagnose(failure) === 'overflow');
  if (isLimitTooHigh && outputLimitOf(endpoint) === undefined) {
    const forThinking = thinkingBudgetOf(endpoint);
    const maxOutputTokens = LOWER_OUTPUT_LIMITS.find(
      (limit) => limit < Number(body.max_tokens) && limit > forThinking,
    );
    if (maxOutputTokens) return { ...dialect, maxOutputTokens };
  }
  if (diagnose(failure) !== 'refused') return undefined;

  if (WANTS_SHORT_IDS.test(complaint) && !dialect.shortIds) return { ...dialect, shortIds: true };
  if (UNKNOWN_FIELD.test(complaint)) {
    // Chat has two names for the output limit, so one may go.
    const limits = omitted.some((field) => LIMIT_FIELDS.includes(field)) ? [] : LIMIT_FIELDS;
    const added = new Set([...limits, ...messages.flatMap(addedNames)]);
    const refused = [...added].filter((field) => isNamed(field) && isSent(field));
    if (refused.length > 0) return omitting(...refused);
  } else {
    const missed = DEMANDABLE_FIELDS.find((field) => isNamed(field) && !demanded.includes(field));
    if (missed) return { ...dialect, demanded: [...demanded, missed] };
  }

  // A server that has answered nothing yet may be refusing the stream without saying so.
  if (isProven || !body.stream || dialect.streams) return undefined;
  return body.stream_options ? omitting('stream_options') : { ...dialect, streams: false };
}

/** What the user set is never dropped. A `tool_choice` that forbids the tools is Lilith's own. */
function isConfigured(field: string, { options = {} }: Endpoint, body: Fields): boolean {
  const choice = fieldsOf(body.tool_choice).type ?? body.tool_choice;
  return field in options && !(field === 'tool_choice' && choice === 'none');
}

/** Some servers name `reasoning_effort` as `reasoningEffort`. */
function mentions(complaint: string, field: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replaceAll('_', '');
  return plain(complaint).split(/\W+/).includes(plain(field));
}

/** The fields that a provider added to a chat reply. */
function addedNames(message: Message): string[] {
  if (message.role !== 'assistant') return [];
  return [message, ...message.calls]
    .flatMap(({ extra = '{}' }) => Object.keys(fieldsOf(tryParse(extra))))
    .filter((name) => name !== 'content' && name !== 'function');
}
