import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { signTest } from '../../../dist/benchmarks/report/statistics.js';

const test = suite('the significance test');

function isClose(actual, expected) {
  return Math.abs(actual / expected - 1) < 1e-8;
}

/** Counts, in whole numbers, the splits that are at least as uneven. */
function countedP(gains, losses) {
  const tosses = gains + losses;
  let ways = 1n;
  let extreme = 0n;
  for (let heads = 0; heads <= tosses; heads++) {
    if (Math.abs(2 * heads - tosses) >= Math.abs(gains - losses)) extreme += ways;
    ways = (ways * BigInt(tosses - heads)) / BigInt(heads + 1);
  }
  return Number(extreme) / 2 ** tosses;
}

test('p-values are exact', () => {
  const property = fc.property(fc.nat(400), fc.nat(400), (gains, losses) =>
    isClose(signTest(gains, losses), countedP(gains, losses)),
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("p-values agree with SciPy's for 20,000 changed tasks", () => {
  // From scipy.stats.binomtest(gains, gains + losses).pvalue.
  assert.ok(isClose(signTest(9900, 10100), 0.15938343598));
  assert.ok(isClose(signTest(10300, 9700), 2.2766981382e-5));
  assert.ok(isClose(signTest(9000, 11000), 1.9540827706e-45));
  assert.is(signTest(10000, 10000), 1);
});

test.run();
