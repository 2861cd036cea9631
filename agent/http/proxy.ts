import { BlockList, isIP } from 'node:net';
import { InputError } from '../../protocol/errors.js';
import { httpUrlOf } from './url.js';

type Variables = Record<string, string | undefined>;

/** A proxy cannot reach this machine's own servers. */
const LOOPBACK = 'localhost,127.0.0.0/8,::1';

/**
 * The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for a URL, as curl reads them.
 * They belong to the machine, so they come from the real environment and never from `.env`.
 */
// eslint-disable-next-line no-restricted-properties
export function proxyFor(url: URL, variables: Variables = process.env): URL | undefined {
  const read = (name: string): string =>
    (variables[name.toLowerCase()] || variables[name] || '').trim();
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const setting = read(name);
  if (setting === '') return undefined;

  const exceptions = `${LOOPBACK},${read('NO_PROXY')}`.toLowerCase().split(/[\s,]+/);
  if (exceptions.some((exception) => covers(exception, url))) return undefined;
  const proxy = httpUrlOf(setting.includes('://') ? setting : `http://${setting}`);
  if (!proxy) throw new InputError(`${name} must be an http:// or https:// address.`);
  return proxy;
}

/** An entry of `NO_PROXY` is `*`, a domain with all below it, an address or a range of them. */
function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const [, written = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;

  const [host = '', name = ''] = [url.hostname, written].map((text) =>
    text.replace(/^(\[|\*?\.)|[\].]$/g, ''),
  );
  if (isIP(host)) return isInRange(host, name);
  return name !== '' && (host === name || host.endsWith(`.${name}`));
}

function isInRange(address: string, range: string): boolean {
  const [base = '', bits] = range.split('/');
  if (isIP(base) !== isIP(address)) return false;
  const [family, width] = isIP(base) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = bits === undefined ? width : Number.parseInt(bits);
  if (!(prefix >= 0 && prefix <= width)) return false;
  const list = new BlockList();
  list.addSubnet(base, prefix, family);
  return list.check(address, family);
}
