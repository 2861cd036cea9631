import { InputError } from '../../protocol/errors.js';
import type { Api } from './api.js';
import { statedWait } from './backoff.js';
import { AbortedError, DeadlineError } from './errors.js';
import type { HttpReply } from './http.js';
import { fieldsOf, isFields, listOf, stringOf, tryParse, type Fields } from './json.js';

/** Only this much of an error is searched for known wording. */
const MAX_EVIDENCE_CHARS = 8000;

/** An attempt that brought no completion. Its texts may hold secrets: `quote` them. */
export interface Failure {
  /** The HTTP status, or the one that an error inside a 200 stands for. 0 if there is neither. */
  status: number;
  /** The server's own words. */
  message: string;
  /** The whole error, with its codes and details. */
  evidence: string;
  waitMs?: number;
  /** What the model wrote, when the server could not parse it and sent it back. */
  generation?: string;
  isPastDeadline?: boolean;
  /** The caller gave up after the request was sent. */
  isAborted?: boolean;
  /** The proxy's address is wrong, or it refused to pass the request on. */
  isProxyFault?: boolean;
  /** A stream said that it was done, but never why. The server may be one that never does. */
  endedWithoutReason?: boolean;
}

export type Outcome = { body: Fields; bytes: number } | { failure: Failure };

const STATUS_BY_WORDING: [RegExp, number][] = [
  [/rate.?limit|too many requests|RESOURCE_EXHAUSTED/i, 429],
  [/unexpected endpoint/i, 404],
  [/invalid_request|invalid_prompt|INVALID_ARGUMENT|BadRequest/i, 400],
];

const PROXY_REFUSAL = /^Proxy .*\(4\d\d\)/;
const NOT_A_COMPLETION = 'the reply was cut off or is not JSON';

/** These repeat the prompt or the model's words, which must not be read as the server's. */
const ECHO_FIELDS = new Set(['input', 'flagged_input', 'failed_generation']);

const utf8 = new TextDecoder();

function withoutEchoes(error: unknown): string {
  return JSON.stringify(error, (name, value: unknown) =>
    ECHO_FIELDS.has(name) ? undefined : value,
  );
}

function statusWithin(error: Fields, evidence: string): number {
  const stated = [error.code, error.status, error.status_code]
    .map((code) => (typeof code === 'object' ? 0 : Number(code)))
    .find((code) => code >= 400 && code < 600);
  return stated ?? STATUS_BY_WORDING.find(([wording]) => wording.test(evidence))?.[1] ?? 0;
}

function messageOf(error: unknown): string {
  if (typeof error === 'string') return error;
  const { message, detail, status_msg: statusMessage, param, metadata } = fieldsOf(error);
  const words = stringOf(message ?? detail ?? statusMessage) || withoutEchoes(error);
  // OpenRouter puts the upstream provider's words here.
  const upstream = stringOf(fieldsOf(metadata).raw);
  const field = words.includes(stringOf(param)) ? '' : `[${stringOf(param)}]`;
  return [words, upstream, field].filter(Boolean).join(' ');
}

/** Tells a reply from a failure, whatever the status says. */
export function outcomeOf({ status, headers, body }: HttpReply, api: Api): Outcome {
  const text = utf8.decode(body);
  // Gemini wraps its errors in an array.
  const [parsed] = listOf(tryParse(text));
  const succeeded = status >= 200 && status < 300;

  if (!isFields(parsed)) {
    // A cut completion holds the model's words, so it is no evidence of anything.
    if (succeeded) return { failure: { status: 0, message: NOT_A_COMPLETION, evidence: '' } };
    const evidence = text.slice(0, MAX_EVIDENCE_CHARS);
    return { failure: { status, message: text, evidence, waitMs: statedWait(headers, evidence) } };
  }

  const error = succeeded ? api.errorIn(parsed) : (parsed.error ?? parsed);
  if (error === undefined) return { body: parsed, bytes: body.length };

  const fields = fieldsOf(error);
  const evidence = withoutEchoes(succeeded ? error : parsed).slice(0, MAX_EVIDENCE_CHARS);
  return {
    failure: {
      status: succeeded ? statusWithin(fields, evidence) : status,
      message: messageOf(error),
      evidence,
      waitMs: statedWait(headers, evidence),
      generation: stringOf(fields.failed_generation),
    },
  };
}

/** A request that got no whole reply. */
export function failureOf(error: unknown): Failure {
  const { message, code } = fieldsOf(error);
  return {
    status: 0,
    message: stringOf(message) || stringOf(code),
    evidence: stringOf(code),
    isProxyFault: error instanceof InputError || PROXY_REFUSAL.test(stringOf(message)),
    isPastDeadline: error instanceof DeadlineError,
    isAborted: error instanceof AbortedError,
  };
}
