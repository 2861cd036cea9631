// An outside NM2 server as the subject of a run: its routes, and one trial's use of them.
import { request } from 'undici';
import { z } from 'zod';
import { trustedRoute } from '../../../agent/http/dispatchers.js';
import { readCapped } from '../../../agent/http/response.js';
import { sleep } from '../../../agent/model/backoff.js';
import { addressOf, type Address, type Endpoint } from '../../../agent/model/endpoint.js';
import { quote } from '../../../agent/model/errors.js';
import { fieldsOf, stringOf, tryParse, type Fields } from '../../../agent/model/json.js';
import { codeOf, messageOf } from '../../../protocol/errors.js';
import { Suspended } from '../../../runtime/errors.js';

const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** A server with one GPU answers a route only once it has generated the reply before it. */
const SILENCE_MS = 600_000;
const RETRY_WAITS_MS = [500, 2000];
/** To hide a placeholder such as `local` would spoil the records and replies that have the word. */
const MIN_SECRET_CHARS = 6;
const STATUS = { absent: [403, 404, 405, 501], busy: [429, 502, 503, 504] };

/** Its path is under the server's `/v1`. */
export type Route = `${'GET' | 'POST'} /${string}`;

export const FAULT = 'The target server';

/** The server cannot do what a trial needs, which is no fault of the model's. */
export class TargetFault extends Error {
  override name = 'TargetFault';

  constructor(
    predicate: string,
    readonly kind: 'absent' | 'unreadable' | 'failed' = 'failed',
  ) {
    super(`${FAULT} ${predicate}.`);
  }
}

/** The server found the request wrong, and changed nothing. */
export class TargetRefusal extends Error {
  override name = 'TargetRefusal';
}

export function isTargetError(error: unknown): error is TargetFault | TargetRefusal {
  return error instanceof TargetFault || error instanceof TargetRefusal;
}

/** For a call that can be done without. What stops the run is thrown again. */
export function unlessStopped(error: unknown): undefined {
  if (!isTargetError(error)) throw error;
}

/** With no status, there was no whole reply, and `text` says why. */
interface Reply {
  status?: number;
  text: string;
  wasSent: boolean;
}

/** The routes of one server. No redirect is followed, since it could carry the token away. */
export class TargetServer {
  private readonly address: Address;

  constructor(endpoint: Endpoint) {
    this.address = addressOf(endpoint, 'agent');
  }

  /** Throws `TargetFault` or `TargetRefusal`, and `Suspended` for an outage or a wrong token. */
  async call<Body>(
    route: Route,
    fields: Fields,
    { reply: schema, signal }: { reply: z.ZodType<Body>; signal: AbortSignal },
  ): Promise<Body> {
    const { status, text } = await this.sendPatiently(route, fields, signal);
    const { baseUrl, secrets } = this.address;
    const name = route.replace(' ', ` ${new URL(baseUrl).pathname.replace(/\/$/, '')}`);
    const body = tryParse(text);
    if (status !== undefined && status < 300) {
      const { data, error } = schema.safeParse(body);
      if (!error) return data;
      const flaw = body === undefined ? 'it is not JSON' : z.prettifyError(error);
      throw new TargetFault(
        `gave a reply to ${name} that cannot be read (${quote(flaw, secrets)})`,
        'unreadable',
      );
    }

    const { message, detail, error } = fieldsOf(body);
    const words = quote(stringOf(message ?? detail ?? error) || text, secrets);
    const details = [status && `HTTP ${status}`, words].filter(Boolean).join(': ');
    if (status === undefined || STATUS.busy.includes(status)) {
      const cause = `${FAULT} at ${baseUrl} is not answering ${name} (${details}).`;
      throw new Suspended('outage', `${cause} Try again once it is up, or check --target.`);
    }
    if (status === 401) {
      const cause = `${FAULT} at ${baseUrl} refused ${name} (${details}).`;
      throw new Suspended('key', `${cause} Set a valid key in LILITH_TARGET_TOKEN.`);
    }
    if (STATUS.absent.includes(status)) {
      throw new TargetFault(`does not offer the route ${name} (${details})`, 'absent');
    }
    if (status >= 400 && status < 500) {
      throw new TargetRefusal(`The server refused ${name} (${details}).`);
    }
    throw new TargetFault(`failed at ${name} (${details})`);
  }

  /** For whatever of the server's is stored: it may echo a request's headers. */
  withoutSecrets<Value>(value: Value): Value {
    const secrets = this.address.secrets.filter(({ length }) => length >= MIN_SECRET_CHARS);
    const json = JSON.stringify(value ?? null);
    if (!secrets.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1)))) return value;
    const hide = (text: string): string =>
      secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
    return JSON.parse(json, (_, part: unknown) => {
      if (typeof part === 'string') return hide(part);
      if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
      return Object.fromEntries(Object.entries(part).map(([key, inner]) => [hide(key), inner]));
    }) as Value;
  }

  /** A POST is sent again only if the server cannot have acted on it. */
  private async sendPatiently(route: Route, fields: Fields, signal: AbortSignal): Promise<Reply> {
    for (const waitMs of RETRY_WAITS_MS) {
      const reply = await this.send(route, fields, signal);
      const { status, wasSent } = reply;
      const isPassing = status === undefined || STATUS.busy.includes(status);
      if (!isPassing || (route.startsWith('POST') && wasSent && status !== 429)) return reply;
      await sleep(waitMs, signal);
    }
    return this.send(route, fields, signal);
  }

  private async send(route: Route, fields: Fields, signal: AbortSignal): Promise<Reply> {
    const [method, path] = route.split(' ') as ['GET' | 'POST', string];
    const { baseUrl, query, headers } = this.address;
    const given = Object.entries(fields).filter(([, value]) => value !== undefined);
    const isPost = method === 'POST';
    try {
      const { statusCode, body } = await request(baseUrl + path, {
        method,
        query: { ...query, ...(!isPost && Object.fromEntries(given)) },
        headers: { ...headers, ...(isPost && { 'content-type': 'application/json' }) },
        body: isPost ? JSON.stringify(fields) : undefined,
        dispatcher: trustedRoute,
        headersTimeout: SILENCE_MS,
        bodyTimeout: SILENCE_MS,
        // A kept connection may close just as it is used, and a write's outcome would be unknown.
        reset: true,
        signal,
      });
      const text = String(await readCapped(body, MAX_REPLY_BYTES));
      return { status: statusCode, text, wasSent: true };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof RangeError) throw new TargetFault(`sent too much (${error.message})`);
      return { text: messageOf(error), wasSent: codeOf(error) !== 'ECONNREFUSED' };
    }
  }
}
