import { endOfBrackets, parseLoosely } from './mend/loose-json.js';

/** Only the first few braces are tried, which keeps the work linear. */
const MAX_TRIES = 8;

/** The first JSON object in a reply that fits the schema, whatever prose or fences stand around it. */
export function objectIn<Value>(
  reply: string,
  schema: { safeParse(value: unknown): { data?: Value } },
): Value | undefined {
  let start = reply.indexOf('{');
  for (let tries = 0; start >= 0 && tries < MAX_TRIES; tries++) {
    const end = endOfBrackets(reply, start);
    const { data } = schema.safeParse(end && parseLoosely(reply.slice(start, end)));
    if (data !== undefined) return data;
    start = reply.indexOf('{', start + 1);
  }
  return undefined;
}
