import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { View } from '../../../dist/actors/loop/view.js';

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

const sizeOf = (view) => view.messages().reduce((sum, { text }) => sum + text.length, 0);

test('however a view shrinks, it keeps its opening and never parts a call from its result', () => {
  const turn = fc.record({
    sizes: fc.array(fc.nat(20_000), { minLength: 1, maxLength: 4 }),
    limit: fc.option(fc.nat(30_000), { freq: 2 }),
  });
  fc.assert(
    fc.property(fc.array(turn, { maxLength: 12 }), (turns) => {
      const view = new View(OPENING, null);
      turns.forEach(({ sizes, limit }, number) => {
        addTurn(view, number, sizes);
        if (limit !== null) view.limitTo(limit);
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
  const view = new View(OPENING, null);
  [10_000, 10_000, 10_000].forEach((size, number) => addTurn(view, number, [size]));

  view.limitTo(12_000);

  assert.ok(sizeOf(view) <= 12_000);
  assert.equal(
    ['0-0', '1-0', '2-0'].map((id) => view.holdsWhole(id)),
    [false, false, true],
  );
});

test('a view keeps within a known context window without being told to', () => {
  const view = new View(OPENING, 8000);

  for (let number = 0; number < 100; number++) {
    addTurn(view, number, [5000]);
    assert.ok(sizeOf(view) < 8000 * 3);
  }
});

test('a view with nothing left to remove says so', () => {
  const view = new View(OPENING, null);
  addTurn(view, 0, [5000]);

  assert.equal([view.limitTo(0), view.limitTo(0), view.limitTo(0)], [true, true, false]);
});

test.run();
