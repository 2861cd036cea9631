import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { core, type z } from 'zod';
import { isFields, tryParse, type Fields } from '../../agent/model/json.js';
import { clip } from '../../agent/text/clip.js';
import { messageOf } from '../../protocol/errors.js';
import { HttpError, invalid } from './errors.js';

const MAX_ISSUES_SHOWN = 5;
const MAX_ISSUE_CHARS = 300;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Hono's own limit leaves a refused body unread, so its sender often gets a broken connection in
 * place of the reply. From Node's stream, the adapter can discard the rest.
 */
export async function bytesOf(context: Context, maxMiB: number): Promise<Buffer> {
  const { incoming } = context.env as HttpBindings;
  function checkSize(bytes: number): void {
    if (bytes <= maxMiB * 2 ** 20) return;
    throw new HttpError(413, 'body_too_large', `The body is over this route's ${maxMiB} MiB.`);
  }

  checkSize(Number(incoming.headers['content-length'] ?? 0));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({
    destroyOnReturn: false,
  }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    checkSize(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

/** Reads JSON whatever the Content-Type says, so that a bare `curl -d` works. */
export async function readBody(context: Context, maxMiB: number): Promise<Fields> {
  const bytes = await bytesOf(context, maxMiB);
  if (bytes.byteLength === 0) return {};
  let problem = 'it is nested too deeply';
  const body = tryParse('', () => {
    try {
      return JSON.parse(utf8.decode(bytes));
    } catch (error) {
      problem = messageOf(error);
    }
  });
  if (isFields(body)) return body;
  const cause = body === undefined ? problem : 'it is another kind of value';
  throw new HttpError(400, 'invalid_json', `The body must be a JSON object in UTF-8: ${cause}.`);
}

export function check<Schema extends z.ZodType>(schema: Schema, value: Fields): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: plainWording });
  if (parsed.success) return parsed.data;
  throw invalid(parsed.error.issues.slice(0, MAX_ISSUES_SHOWN).map(describe).join('; '));
}

const plainWording: core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'Required';
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof core.$ZodObject)) return;
  const known = Object.keys(issue.inst._zod.def.shape).join(', ') || 'none';
  return `Unknown field ${clip(issue.keys.join(', '), MAX_ISSUE_CHARS)} (known: ${known})`;
};

function describe({ path, message }: core.$ZodIssue): string {
  return path.length === 0 ? message : `${core.toDotPath(path)}: ${message}`;
}
