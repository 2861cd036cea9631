import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RetrievalIndex } from '../../../../dist/actors/memory/retrieval/index.js';
import { chinese, english } from './support/first-cases.js';
import { ask, entryOf, indexOf } from './support/rig.js';

const RUNS = { seed: 5, numRuns: 20 };
const RECORDS = [...english.records, ...chinese.records];
const QUERIES = [english, chinese].flatMap((set) => [...set.hits.map(([q]) => q), ...set.misses]);

const vectors = fc.option(
  fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 3, maxLength: 3 }),
  { nil: undefined },
);
const steps = fc.array(
  fc.record({
    record: fc.oneof(
      { weight: 5, arbitrary: fc.constantFrom(...RECORDS) },
      fc.string({ unit: fc.constantFrom(...'a我的 ?😀é@') }),
    ),
    speaker: fc.constantFrom(undefined, 'Omar', 'Lena'),
    vector: vectors,
    removes: fc.option(fc.nat(), { freq: 2 }),
  }),
  { minLength: 20, maxLength: 80, size: 'max' },
);
const queries = fc.array(
  fc.record({
    text: fc.oneof(
      { weight: 5, arbitrary: fc.constantFrom(...QUERIES) },
      fc.string({ unit: fc.constantFrom(...'a我的 ?😀é@') }),
    ),
    ending: fc.constantFrom('', ' in January', ' on 2 January 1970'),
    vector: vectors,
  }),
  { minLength: 6, maxLength: 6 },
);

/** Adds an entry at each step, and may remove an earlier one. */
function play(history, reloadsAt = () => false) {
  let index = new RetrievalIndex();
  const held = new Map();
  history.forEach(({ record, speaker, vector, removes }, slot) => {
    const turn = speaker && { conversation: `c${slot >> 4}`, position: slot, time: slot * 9_000 };
    held.set(slot, { ...entryOf(record, slot), ...turn, speaker, vector, page: slot >> 2 });
    if (reloadsAt(slot)) index = RetrievalIndex.load(index.serialize());
    index.add(held.get(slot));
    if (removes === null) return;
    held.delete(removes % (slot + 1));
    index.remove(removes % (slot + 1));
  });
  return { index, held };
}

function answersOf(index, asked) {
  return asked.map(({ text, ending, vector }) => {
    const routing = ask(index, text + ending, { read_threshold: 0.2, hot_pages: 2 }, { vector });
    assert.ok(routing.record_scores.every((score) => score >= 0.2 && score <= 1));
    const hits = index.search(text + ending, 10, { vector });
    return { ...routing, encode_seconds: 0, route_seconds: 0, hits };
  });
}

test('a removed record leaves no effect: results equal those of an index that never had it', () => {
  fc.assert(
    fc.property(steps, queries, (history, asked) => {
      const { index, held } = play(history);
      const rebuilt = new RetrievalIndex();
      for (const entry of held.values()) rebuilt.add(entry);

      assert.is(index.size, held.size);
      assert.equal(answersOf(index, asked), answersOf(rebuilt, asked));
    }),
    RUNS,
  );
});

test('a loaded snapshot gives the same results, also after further changes', () => {
  fc.assert(
    fc.property(steps, queries, (history, asked) => {
      const { index } = play(history);
      const { index: loaded } = play(history, (slot) => slot % 13 === 12);

      assert.equal(answersOf(loaded, asked), answersOf(index, asked));
    }),
    RUNS,
  );
});

test('a snapshot has no word of a removed record', () => {
  const index = indexOf(['My pin is zq81.', 'My city is oslo.']);
  index.remove(0);
  const bytes = Buffer.from(index.serialize());

  assert.ok(bytes.includes('oslo'));
  assert.not.ok(bytes.includes('zq81'));
});

test('a snapshot that is cut short or of another version is not loaded', () => {
  const bytes = indexOf(RECORDS).serialize();
  const flipped = (at) => bytes.map((byte, index) => (index === at ? byte ^ 64 : byte));

  assert.is(RetrievalIndex.load(bytes).size, RECORDS.length);
  for (const bad of [new Uint8Array(0), bytes.subarray(0, -1), flipped(0)]) {
    assert.is(RetrievalIndex.load(bad), undefined);
  }
});

test.run();
