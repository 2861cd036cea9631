import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { InputError, messageOf } from '../../protocol/errors.js';
import { MemoryRefusal, type RefusalCode } from '../../protocol/memory/index.js';
import { InboxFull, ScopeErased, Suspended } from '../../runtime/errors.js';

export const ErrorBody = z.object({ error: z.string(), message: z.string() }).meta({ id: 'Error' });

/** OpenAI's clients show `error` and drop `message`, so on their routes it holds both. */
const OPENAI_ROUTE = /^\/v1\/(chat|models)\b/;

const REFUSAL_STATUS: Record<RefusalCode, ContentfulStatusCode> = {
  invalid: 400,
  not_found: 404,
  not_active: 400,
  not_quarantined: 400,
  full: 409,
};

export class HttpError extends Error {
  override name = 'HttpError';

  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): HttpError {
  return new HttpError(400, 'invalid', message);
}

export function httpErrorOf(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof MemoryRefusal) {
    return new HttpError(REFUSAL_STATUS[error.code], error.code, error.message);
  }
  if (error instanceof ScopeErased) {
    return new HttpError(409, 'erased', 'The user was deleted while this request ran.');
  }
  if (error instanceof InputError) return invalid(error.message);
  if (error instanceof InboxFull) return new HttpError(429, 'busy', error.message);
  if (error instanceof Suspended) return new HttpError(503, 'unavailable', error.message);
  return new HttpError(500, 'internal', messageOf(error));
}

export function refuse(context: Context, { status, code, message }: HttpError): Response {
  const error = OPENAI_ROUTE.test(context.req.path) ? `${code}: ${message}` : code;
  return context.json({ error, message }, status);
}

/** A cluster's client waits for NATS for as long as it takes, which a request should not. */
export async function withinSeconds<Value>(
  seconds: number,
  work: Value | Promise<Value>,
): Promise<Value> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(timeoutError(seconds)), seconds * 1000);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

function timeoutError(seconds: number): HttpError {
  const cause = `The memory gave no answer in ${seconds} s, as when NATS cannot be reached.`;
  return new HttpError(503, 'unavailable', `${cause} A change may still take effect.`);
}
