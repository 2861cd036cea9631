import ipaddr from 'ipaddr.js';

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** Endings that no public site has, and that private networks use. */
const LOCAL_ENDINGS = new Set(
  'arpa consul corp home internal intra intranet lan local localdomain localhost private svc'.split(
    ' ',
  ),
);

/** Whether a name in lower case can only mean a host on a private network. */
export function isLocalName(name: string): boolean {
  const labels = name.split('.').filter(Boolean);
  return labels.length < 2 || LOCAL_ENDINGS.has(labels.at(-1) ?? '');
}

/** Whether an IP address is on the public internet. Anything unreadable is not. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  if (address instanceof ipaddr.IPv4) return address.range() === 'unicast';

  // On an IPv6-only network every IPv4 site has a NAT64 address, so judge the address inside.
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(-4).join('.'));
  // The other ways to wrap IPv4 (mapped, compatible, 6to4, Teredo) fail one of these two.
  return address.match(GLOBAL_UNICAST) && address.range() === 'unicast';
}
