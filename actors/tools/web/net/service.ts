import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { fetch, type Headers } from 'undici';
import type { z } from 'zod';
import { ToolError } from '../../tool.js';
import { Pacer, type Rate } from './pacer.js';
import { readBody, transfer, USER_AGENT } from './transfer.js';

const MAX_ATTEMPTS = 3;
const DEFAULT_PAUSE_MS = 1_000;
const MAX_PAUSE_MS = 600_000;

export interface ServiceRequest {
  url: URL;
  headers?: Record<string, string>;
  /** With a body, the request is a POST. */
  body?: string | URLSearchParams;
}

export interface ServiceReply {
  status: number;
  text: string;
}

/** A service that the user configured. Its address is trusted, and its rate limit is kept. */
export class Service {
  private readonly pacer: Pacer;

  constructor(
    rate: Rate,
    private readonly maxWaitMs: number,
  ) {
    this.pacer = new Pacer(rate);
  }

  /** Returns the reply whatever its status. A 429 is tried again if the wait is short. */
  call(request: ServiceRequest, signal: AbortSignal): Promise<ServiceReply> {
    return transfer({ peer: request.url.host, signal }, async (limited) => {
      let reply: ServiceReply | undefined;
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const waitMs = this.pacer.book(performance.now(), this.maxWaitMs);
        if (waitMs === undefined) break;
        if (waitMs > 0) await sleep(waitMs, undefined, { signal: limited });
        reply = await this.send(request, limited);
        if (reply.status !== 429) break;
      }
      if (!reply) throw new ToolError('Its rate limit is used up for now.');
      return reply;
    });
  }

  private async send(request: ServiceRequest, signal: AbortSignal): Promise<ServiceReply> {
    const url = new URL(request.url);
    const login = takeLogin(url);
    const response = await fetch(url, {
      method: request.body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': USER_AGENT, ...login, ...request.headers },
      body: request.body,
      // A redirect would carry the key to an address that the user did not choose.
      redirect: 'manual',
      signal,
    });
    const text = (await readBody(response)).toString();
    if (response.status === 429) {
      this.pacer.pauseUntil(performance.now() + pauseMs(response.headers, text));
    }
    return { status: response.status, text };
  }
}

/** Gives undefined for text that is not JSON of this shape. */
export function readJson<T>(text: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A self-hosted service may sit behind a password, which fetch accepts only as a header. */
function takeLogin(url: URL): Record<string, string> {
  if (!url.username && !url.password) return {};
  const login = Buffer.from(unescape(`${url.username}:${url.password}`));
  url.username = '';
  url.password = '';
  return { authorization: `Basic ${login.toString('base64')}` };
}

function pauseMs(headers: Headers, body: string): number {
  const asked = headers.get('retry-after') ?? /"retry_after_seconds":\s*(\d+)/.exec(body)?.[1];
  if (!asked) return DEFAULT_PAUSE_MS;
  const ms = Number.isNaN(Number(asked)) ? Date.parse(asked) - Date.now() : Number(asked) * 1000;
  return Number.isNaN(ms) ? DEFAULT_PAUSE_MS : Math.min(ms, MAX_PAUSE_MS);
}
