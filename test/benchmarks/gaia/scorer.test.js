import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isCorrect } from '../../../dist/benchmarks/gaia/scorer.js';

const VECTORS = new URL('../../fixtures/scorer-vectors.jsonl', import.meta.url);

test('every verdict of the official scorer is reproduced', () => {
  const lines = readFileSync(VECTORS, 'utf8').trim().split('\n');
  const vectors = lines.map((line) => JSON.parse(line));

  const wrong = vectors.filter((pair) => isCorrect(pair.answer, pair.truth) !== pair.correct);

  assert.is(vectors.length, 400);
  assert.equal(wrong, []);
});

test('a number is right in any notation, and its neighbour is wrong', () => {
  const property = fc.property(fc.integer(), (number) => {
    const truth = String(number);
    assert.ok(isCorrect(`$${number.toLocaleString('en-US')}.00`, truth));
    assert.ok(isCorrect(number.toExponential(), truth));
    assert.not(isCorrect(String(number + 1), truth));
  });
  fc.assert(property, { seed: 1 });
});

test('digits keep their values in scripts whose runs of digits adjoin', () => {
  assert.ok(isCorrect('\u{1D7D7}\u{1D7D8}\u{1D7FF}', '909'));
});

test('a huge answer is scored like any other', () => {
  for (const filler of [' ', '1', '1_', ',', '٣']) {
    assert.not(isCorrect(`${filler.repeat(200_000)}x y`, '7'));
  }
});

test.run();
