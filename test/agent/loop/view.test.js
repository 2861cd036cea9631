import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { View } from '../../../dist/agent/loop/view.js';

const OPENING = [{ role: 'user', text: 'The question' }];

function addTurn(view, number, sizes) {
  const calls = sizes.map((_, index) => ({
    id: `${number}-${index}`,
    name: 'read_file',
    arguments: '{}',
  }));
  view.add(
    { role: 'assistant', text: '', calls },
    sizes.map((size) => 'x'.repeat(size)),
  );
}

function limitTo(view, maxBytes) {
  view.maxBytes = maxBytes;
  view.fit();
}

const sizeOf = (view) => view.messages().reduce((sum, { text }) => sum + text.length, 0);

test('however a view shrinks, it keeps its opening and never parts a call from its result', () => {
  const turn = fc.record({
    sizes: fc.array(fc.nat(20_000), { minLength: 1, maxLength: 4 }),
    limit: fc.option(fc.nat(30_000), { freq: 2 }),
  });
  fc.assert(
    fc.property(fc.array(turn, { maxLength: 12 }), (turns) => {
      const view = new View(OPENING);
      turns.forEach(({ sizes, limit }, number) => {
        addTurn(view, number, sizes);
        if (limit !== null) limitTo(view, limit);
      });
      const [first, ...rest] = view.messages();
      const expected = rest.flatMap(({ calls }) =>
        calls ? ['reply', ...calls.map(({ id }) => id)] : [],
      );
      assert.is(first, OPENING[0]);
      assert.equal(
        rest.map(({ callId }) => callId ?? 'reply'),
        expected,
      );
    }),
    { seed: 3, numRuns: 200 },
  );
});

test('old results are shortened first, and the latest stays whole if it can', () => {
  const view = new View(OPENING);
  [10_000, 10_000, 10_000].forEach((size, number) => addTurn(view, number, [size]));

  limitTo(view, 18_000);

  assert.ok(sizeOf(view) <= 18_000);
  assert.equal(
    ['0-0', '1-0', '2-0'].map((id) => view.holdsWhole(id)),
    [false, false, true],
  );
});

test('a view keeps within a known context window', () => {
  const view = new View(OPENING, { windowTokens: 8000 });

  for (let number = 0; number < 100; number++) {
    addTurn(view, number, [5000]);
    view.fit();
    assert.ok(sizeOf(view) < 8000 * 3);
  }
});

test.run();
