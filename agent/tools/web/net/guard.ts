import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, isIPv6, type LookupFunction, type Socket } from 'node:net';
import { Agent, type Dispatcher } from 'undici';
import { proxyFor } from '../../../http/proxy.js';
import { ToolError } from '../../tool.js';
import { isLocalName } from './address.js';
import { agentOf, tunnel } from '../../../http/dispatchers.js';

const MAX_URL_CHARS = 16_000;
const HTTPS_PORT = 443;

/** Keeps requests for the model's URLs away from private addresses. */
export class Guard {
  private readonly allowed: Set<string>;
  private readonly agent: Agent;
  /** The socket gets the very addresses that were checked, so DNS cannot change its answer. */
  private readonly lookup: LookupFunction = (host, options, done) => {
    this.resolve(host, options).then(
      (addresses) => done(null, addresses),
      (error: Error) => done(error, []),
    );
  };

  constructor(
    allowHosts: string[],
    private readonly isPublicAddress: (address: string) => boolean,
    /** Whether pages that publish a benchmark's answers are refused too. */
    readonly blocksAnswers = true,
  ) {
    this.allowed = new Set(allowHosts.flatMap(readAllowedHost));
    this.agent = new Agent({ connect: { autoSelectFamily: true, lookup: this.lookup } });
  }

  /** The dispatcher for one request to `url`. Ask again for each redirect. */
  async admit(url: URL, signal: AbortSignal): Promise<Dispatcher> {
    const proxy = await this.checkedProxyFor(url, signal);
    return proxy ? agentOf(proxy) : this.agent;
  }

  /** An open socket for any protocol to `authority`, a host and its port. */
  async connect(authority: string, signal: AbortSignal): Promise<Socket> {
    const url = parseWebUrl(`https://${authority}`);
    const port = Number(url.port || HTTPS_PORT);
    const proxy = await this.checkedProxyFor(url, signal);
    if (proxy) return tunnel(proxy, `${url.hostname}:${port}`, signal);

    const host = bareHost(url.hostname);
    const socket = connect({ host, port, autoSelectFamily: true, lookup: this.lookup, signal });
    await once(socket, 'connect');
    return socket;
  }

  /** Whether an outside service may be told of `url`. Being an allowed host is not enough. */
  async isPublic(url: URL): Promise<boolean> {
    const addresses = await addressesOf(bareHost(url.hostname));
    return addresses.length > 0 && addresses.every(this.isPublicAddress);
  }

  /** Without a proxy, a name is checked when its socket looks it up. */
  private async checkedProxyFor(url: URL, signal: AbortSignal): Promise<URL | undefined> {
    const host = bareHost(url.hostname);
    const proxy = proxyFor(url);
    if (isIP(host)) this.check(host, [host]);
    else if (proxy && !this.allowed.has(host)) await this.checkName(host, signal);
    return proxy;
  }

  /** A name with no address here passes, since on many networks only the proxy can look it up. */
  private async checkName(host: string, signal: AbortSignal): Promise<void> {
    if (isLocalName(host)) throw refusalOf(host);
    // A lookup cannot be cancelled.
    const addresses = await Promise.race([addressesOf(host), once(signal, 'abort').then(() => [])]);
    signal.throwIfAborted();
    this.check(host, addresses);
  }

  private async resolve(host: string, options: LookupOptions): Promise<LookupAddress[]> {
    const found = await lookup(host, { ...options, all: true });
    const addresses = found.map(({ address }) => address);
    this.check(bareHost(host), addresses);
    return found;
  }

  private check(host: string, addresses: string[]): void {
    if (!this.allowed.has(host) && !addresses.every(this.isPublicAddress)) throw refusalOf(host);
  }
}

function refusalOf(host: string): ToolError {
  return new ToolError(
    `Refused: ${host} is a private address. Only the user can allow it, in LILITH_ALLOW_HOSTS.`,
  );
}

/** None if the lookup fails. */
async function addressesOf(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

/** Parsing also rewrites decimal, octal, hexadecimal and short IPv4 spellings as dotted ones. */
export function parseWebUrl(text: string, base?: URL): URL {
  if (text.length > MAX_URL_CHARS) {
    throw new ToolError(`The URL is longer than ${MAX_URL_CHARS} characters.`);
  }
  if (!URL.canParse(text, base?.href)) throw new ToolError(`"${text}" is not a valid URL.`);
  const url = new URL(text, base);
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new ToolError(`Refused: only http and https URLs can be read, not ${url.protocol}`);
  }
  if (url.username || url.password) {
    throw new ToolError('Refused: the URL holds a user name or password.');
  }
  return url;
}

/** Models often write `example.org/page`. A colon before digits starts a port, not a scheme. */
export function parseModelUrl(written: string): URL {
  const text = written.trim();
  return parseWebUrl(/^[\p{L}\d.-]+(:\d+)?([/?#]|$)/u.test(text) ? `https://${text}` : text);
}

function bareHost(hostname: string): string {
  return hostname.replace(/^\[|\]$|\.$/g, '');
}

/** People also write a host with capitals, a port or a scheme. */
function readAllowedHost(entry: string): string[] {
  const text = entry.trim();
  const authority = isIPv6(text) ? `[${text}]` : text.replace(/^https?:\/\//i, '');
  const url = `http://${authority}`;
  return URL.canParse(url) ? [bareHost(new URL(url).hostname)] : [];
}
