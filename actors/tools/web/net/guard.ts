import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { connect, isIP, isIPv6, type LookupFunction, type Socket } from 'node:net';
import { Agent } from 'undici';
import { ToolError } from '../../tool.js';

const MAX_URL_CHARS = 16_000;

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
  admit(url: URL): Agent {
    this.checkLiteral(bareHost(url.hostname));
    return this.agent;
  }

  /** A socket for any protocol. A private address throws, or is the socket's error. */
  connect(hostname: string, port: number): Socket {
    const host = bareHost(hostname);
    this.checkLiteral(host);
    return connect({ host, port, autoSelectFamily: true, lookup: this.lookup });
  }

  /** Whether an outside service may be told of `url`. Being an allowed host is not enough. */
  async isPublic(url: URL): Promise<boolean> {
    const addresses = await lookup(bareHost(url.hostname), { all: true }).catch(() => []);
    return addresses.length > 0 && addresses.every(({ address }) => this.isPublicAddress(address));
  }

  private async resolve(host: string, options: LookupOptions): Promise<LookupAddress[]> {
    const found = await lookup(host, { ...options, all: true });
    const addresses = found.map(({ address }) => address);
    this.check(bareHost(host), addresses);
    return found;
  }

  /** A socket looks up only names. */
  private checkLiteral(host: string): void {
    if (isIP(host)) this.check(host, [host]);
  }

  private check(host: string, addresses: string[]): void {
    if (this.allowed.has(host) || addresses.every(this.isPublicAddress)) return;
    throw new ToolError(
      `Refused: ${host} is a private address. Only the user can allow it, in LILITH_ALLOW_HOSTS.`,
    );
  }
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
