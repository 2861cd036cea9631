import { fetch, type Headers } from 'undici';
import { z } from 'zod';
import { trustedRoute } from '../../../http/dispatchers.js';
import { authorizationOf } from '../../../http/url.js';
import { Limiter, NoTurn, type Limits } from './limiter.js';
import { statedGapMs, statedRate, statedWaitMs } from './stated-limits.js';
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
  headers: Headers;
  text: string;
}

/** A service that the user configured. Its address is trusted, and its limits are kept. */
export class Service {
  readonly limiter: Limiter;

  constructor(limits: Limits, maxWaitMs: number) {
    this.limiter = new Limiter(limits, maxWaitMs);
  }

  /** Returns the reply whatever its status. One that asks for a short wait is tried again. */
  async call(
    request: ServiceRequest,
    signal: AbortSignal,
    { isPatient = false } = {},
  ): Promise<ServiceReply> {
    const send = (): Promise<ServiceReply> =>
      transfer({ url: request.url, signal }, (limited) => this.send(request, limited));
    let reply = await this.limiter.run(send, signal, { isPatient });
    for (let attempt = 1; attempt < MAX_ATTEMPTS && asksToWait(reply); attempt++) {
      try {
        reply = await this.limiter.run(send, signal);
      } catch (error) {
        if (error instanceof NoTurn) break;
        throw error;
      }
    }
    return reply;
  }

  /** Holds back later requests for as long as this reply asks. */
  heed(reply: ServiceReply): void {
    const rate = statedRate(reply.headers);
    if (rate) this.limiter.follow(rate);
    const waitMs = asksToWait(reply) ? pauseMs(reply) : (statedGapMs(reply.headers) ?? 0);
    this.limiter.pauseFor(Math.min(waitMs, MAX_PAUSE_MS));
  }

  private async send(request: ServiceRequest, signal: AbortSignal): Promise<ServiceReply> {
    const url = new URL(request.url);
    const login = takeLogin(url);
    const response = await fetch(url, {
      method: request.body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': USER_AGENT, ...login, ...request.headers },
      body: request.body,
      dispatcher: trustedRoute,
      // A redirect would carry the key to an address that the user did not choose.
      redirect: 'manual',
      signal,
    });
    const text = (await readBody(response)).toString();
    const reply = { status: response.status, headers: response.headers, text };
    this.heed(reply);
    return reply;
  }
}

/** A field of a reply that is empty if it is missing or is not text. */
export const Text = z.string().catch('');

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
  const authorization = authorizationOf(url);
  url.username = '';
  url.password = '';
  return authorization ? { authorization } : {};
}

function asksToWait({ status, headers }: ServiceReply): boolean {
  return status === 429 || (status === 503 && headers.has('retry-after'));
}

function pauseMs({ headers, text }: ServiceReply): number {
  const seconds = /"retry_after_seconds":\s*(\d+)/.exec(text)?.[1];
  return statedWaitMs(headers) ?? (seconds ? Number(seconds) * 1000 : DEFAULT_PAUSE_MS);
}
