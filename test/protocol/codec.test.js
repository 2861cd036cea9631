import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { addressOf, partsOf } from '../../dist/protocol/address.js';
import { decode, encode, encodeToTransfer, fingerprint } from '../../dist/protocol/codec.js';
import { Envelope } from '../../dist/protocol/envelope.js';

const SEEDED = { seed: 1, numRuns: 300 };

test('plain data comes back from the codec as it went in', () => {
  const plainData = fc
    .json({ stringUnit: 'grapheme' })
    .filter((text) => !text.includes('__proto__'));
  fc.assert(
    fc.property(plainData, (text) => JSON.stringify(decode(encode(JSON.parse(text)))) === text),
    SEEDED,
  );
});

test('the encoding is standard msgpack, and leaves out undefined fields', () => {
  assert.equal([...encode({ a: 1, b: undefined })], [0x81, 0xa1, 0x61, 0x01]);
});

test('an encoding stays as it is when another is made', () => {
  const first = encode('first');
  encode('other');

  assert.is(decode(first), 'first');
});

test('an encoding to transfer owns its buffer, so it can move to another thread', () => {
  const bytes = encodeToTransfer('small');

  assert.is(bytes.buffer.byteLength, bytes.length);
});

test('fingerprints tell apart lists that only split their text differently', () => {
  assert.is.not(fingerprint('ab', 'c'), fingerprint('a', 'bc'));
});

test('an id is either refused or comes back whole from its address', () => {
  const ids = fc.oneof(
    fc.string({ unit: 'binary-ascii', maxLength: 3 }),
    fc.stringMatching(/^[\w./-]{1,9}$/),
  );
  fc.assert(
    fc.property(ids, (id) => {
      const parts = { role: 'memory', scope: 'user~1', id };
      if (/^[\w.-]+$/.test(id)) assert.equal(partsOf(addressOf(parts)), parts);
      else assert.throws(() => addressOf(parts), /not an address/);
    }),
    SEEDED,
  );
});

test('an envelope of another version is not taken for one of this', () => {
  const envelope = { version: 1, kind: 'tell', id: 'm', to: 'memory/user~1/a', depth: 0, body: 1 };

  assert.ok(Envelope.safeParse(envelope).success);
  assert.not(Envelope.safeParse({ ...envelope, version: 2 }).success);
});

test.run();
