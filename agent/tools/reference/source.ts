import type { z } from 'zod';
import { oneLine } from '../../text/one-line.js';
import { ToolError } from '../tool.js';
import { NoTurn } from '../web/net/limiter.js';
import { readJson, Service, type ServiceReply } from '../web/net/service.js';
import type { SourceSettings } from './settings.js';

/** Long enough for a limit by the minute to renew. */
const MAX_WAIT_MS = 60_000;
const MAX_QUERY_CHARS = 2_000;
const MAX_COMPLAINT_CHARS = 400;

export type Parameters = Record<string, string | number | undefined>;

/** A reference service, asked politely, whose failures are put into words for the model. */
export class Source {
  readonly service: Service;
  readonly userAgent: string;

  constructor(
    private readonly name: string,
    { limits, contact }: SourceSettings,
    maxWaitMs = MAX_WAIT_MS,
  ) {
    this.service = new Service(limits, maxWaitMs);
    this.userAgent = `Lilith/0.1 (${contact ?? 'research agent'})`;
  }

  /** Returns the reply whatever its status. */
  async get(url: URL, parameters: Parameters, signal: AbortSignal): Promise<ServiceReply> {
    const address = new URL(url);
    for (const [name, value = ''] of Object.entries(parameters)) {
      if (String(value).length > MAX_QUERY_CHARS) {
        throw new ToolError(`Shorten the query to at most ${MAX_QUERY_CHARS} characters.`);
      }
      if (value !== '') address.searchParams.set(name, String(value));
    }
    const request = { url: address, headers: { 'user-agent': this.userAgent } };
    return this.service.call(request, signal).catch((error: unknown) => {
      throw error instanceof NoTurn ? this.busy() : error;
    });
  }

  /** Throws for a failure, and for a reply of another shape. */
  read<Value>(reply: ServiceReply, schema: z.ZodType<Value>): Value {
    const value = reply.status === 200 ? readJson(reply.text, schema) : undefined;
    if (value === undefined) throw this.failure(reply);
    return value;
  }

  failure({ status, text }: ServiceReply): ToolError {
    if (status === 429) return this.busy();
    if (status < 300) return new ToolError(`${this.name} sent a reply that cannot be read.`);
    if (status < 400) return new ToolError(`${this.name} redirects elsewhere (HTTP ${status}).`);
    const cause = status < 500 ? 'refused the request' : 'is failing';
    const words = text.trimStart().startsWith('<') ? '' : oneLine(text, MAX_COMPLAINT_CHARS);
    return new ToolError(`${this.name} ${cause} (HTTP ${status}). ${words}`.trim());
  }

  busy(): ToolError {
    return new ToolError(`The rate limit of ${this.name} is used up for now. Try another source.`);
  }
}

/** The user's address is the endpoint itself, or else the root beneath which it lies. */
export function endpointAt(address: string, path: string): URL {
  const url = new URL(address);
  const root = url.pathname.replace(/\/$/, '');
  const lastPart = path.slice(path.lastIndexOf('/'));
  url.pathname = root.endsWith(lastPart) ? root : root + path;
  return url;
}

/** The first line of a page of results. */
export function countLine(total: number, offset: number, shown: number): string {
  const range = shown > 0 ? ` Showing ${offset + 1}-${offset + shown}.` : '';
  const next =
    shown > 0 && offset + shown < total ? ` For more, use offset=${offset + shown}.` : '';
  return `${total} ${total === 1 ? 'result' : 'results'}.${range}${next}`;
}

const MAX_AUTHORS_SHOWN = 20;

export function authorLine(names: string[]): string {
  const shown = oneLine(names.slice(0, MAX_AUTHORS_SHOWN).join(', '));
  return names.length > MAX_AUTHORS_SHOWN ? `${shown}, … (${names.length} authors)` : shown;
}
