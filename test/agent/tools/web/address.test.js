import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isPublicAddress } from '../../../../dist/agent/tools/web/net/address.js';

// The classifier is a pure function: nothing here opens a connection.

test('no private, local or reserved address counts as public', () => {
  const addresses = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1
    172.31.255.255 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    2130706433 0x7f000001 0177.0.0.1 127.1 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1
    ff02::1 2001:db8::1 2001::1 64:ff9b:1::1 ::7f00:1 nonsense`;
  assert.equal(addresses.split(/\s+/).filter(isPublicAddress), []);
});

test('ordinary addresses, and those just outside a private range, count as public', () => {
  const addresses = [
    '9.255.255.255',
    '172.32.0.1',
    '100.128.0.1',
    '2606:4700::1',
    '64:ff9b::b00:1',
  ];
  assert.equal(addresses.filter(isPublicAddress), addresses);
});

test('a private IPv4 address stays private however IPv6 wraps it', () => {
  const byte = fc.nat(255);
  const network = fc.constantFrom([10, 0], [127, 0], [169, 254], [172, 20], [192, 168]);
  const property = fc.property(network, byte, byte, ([a, b], c, d) => {
    const hex = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
    const prefixes = ['::ffff:', '::', '::ffff:0:', '64:ff9b::'];
    const wrapped = prefixes.flatMap((prefix) => [prefix + hex, `${prefix}${a}.${b}.${c}.${d}`]);
    assert.equal([...wrapped, `2002:${hex}::1`].filter(isPublicAddress), []);
  });
  fc.assert(property, { seed: 1 });
});

test.run();
