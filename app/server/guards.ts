import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import ipaddr from 'ipaddr.js';
import { HttpError } from './errors.js';

/** What is under this path takes a session cookie in place of the token. */
export const CONSOLE_PATH = '/console';
const SECRET_BYTES = 16;

export interface Access {
  token: string;
  /** The address or name that the server listens on. */
  host: string;
  /** Other names that it is reached by, as behind a proxy. */
  names: readonly string[];
}

/** Gives undefined for a name. */
function rangeOf(host: string): string | undefined {
  const bare = host.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(bare) ? ipaddr.process(bare).range() : undefined;
}

export function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || rangeOf(host) === 'loopback';
}

/** Stops a web page from reaching the server by pointing a name of its own at it. */
export function checkHost({ host, names }: Access): MiddlewareHandler {
  const known = new Set([host, ...names].map((name) => name.toLowerCase()));
  const isExposed = !isLoopback(host);
  return (context, next) => {
    const { hostname } = new URL(context.req.url);
    const isAddress = rangeOf(hostname) !== undefined;
    if (isLoopback(hostname) || known.has(hostname) || (isExposed && isAddress)) return next();
    const fix = `To be reached by that name, start it with --allow-host ${hostname}.`;
    throw new HttpError(403, 'forbidden_host', `This server is not ${hostname}. ${fix}`);
  };
}

/** Browsers name the page that sends a request. Only this server's own pages may. */
export const checkOrigin: MiddlewareHandler = (context, next) => {
  const origin = context.req.header('origin');
  if (origin === undefined) return next();
  if (URL.canParse(origin) && new URL(origin).host === new URL(context.req.url).host) return next();
  throw new HttpError(403, 'forbidden_origin', 'Pages of other origins may not call this server.');
};

/** Digests have one length, so comparing them tells nothing of the token's. */
function digestOf(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

export function newSecret(): string {
  return randomBytes(SECRET_BYTES).toString('hex');
}

export function isSecret(given: string | undefined, secret: string): boolean {
  return given !== undefined && timingSafeEqual(digestOf(given), digestOf(secret));
}

export function checkToken({ token }: Access): MiddlewareHandler {
  return (context, next) => {
    const [, given] = /^bearer +(\S.*)$/i.exec(context.req.header('authorization') ?? '') ?? [];
    if (isSecret(given, token)) return next();
    context.header('www-authenticate', 'Bearer');
    const cause = given === undefined ? 'The request has no token.' : 'The token is wrong.';
    const fix = "Send the server's LILITH_TOKEN as `Authorization: Bearer <token>`.";
    throw new HttpError(401, 'unauthorized', `${cause} ${fix}`);
  };
}
