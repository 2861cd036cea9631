import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import {
  formatCost,
  formatDuration,
  formatPercent,
} from '../../../dist/benchmarks/report/format.js';

const test = suite('figures');

test('an unknown or tiny cost never shows as nothing', () => {
  const costs = [null, 0, 0.00000012, 0.004, 0.0149, 0.5, 1234.567];
  const shown = ['unknown', '$0.00', '$0.00000012', '$0.0040', '$0.015', '$0.50', '$1234.57'];
  assert.equal(costs.map(formatCost), shown);
});

test('rounding never makes a score look perfect or empty', () => {
  const shares = [0, 1 / 20_000, 2 / 3, 19_999 / 20_000, 1];
  assert.equal(shares.map(formatPercent), ['0.0%', '<0.1%', '66.7%', '>99.9%', '100.0%']);
});

test('durations carry into the next unit', () => {
  const seconds = [0.04, 1.23, 42, 59.6, 119.7, 3599.9, 90_061];
  const shown = ['0.0s', '1.2s', '42s', '1m 0s', '2m 0s', '1h 0m', '25h 1m'];
  assert.equal(seconds.map(formatDuration), shown);
});

test.run();
