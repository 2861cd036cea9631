/** The standard normal quantile that leaves 2.5% in each tail. */
const Z_95 = 1.959963984540054;

/** Sums of logarithms leave noise in the digits after these. */
const P_VALUE_DIGITS = 9;

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

export function sampleStandardDeviation(values: number[]): number {
  const centre = mean(values);
  const squares = values.map((value) => (value - centre) ** 2);
  return Math.sqrt(sum(squares) / (values.length - 1));
}

/** The 95% Wilson score interval, without continuity correction. */
export function wilsonInterval(successes: number, count: number): [number, number] {
  const zSquared = Z_95 ** 2;
  const centre = (successes + zSquared / 2) / (count + zSquared);
  const variance = (successes * (count - successes)) / count + zSquared / 4;
  const margin = (Z_95 * Math.sqrt(variance)) / (count + zSquared);
  // Rounding would leave these two ends a hair away from 0 and 1.
  return [successes === 0 ? 0 : centre - margin, successes === count ? 1 : centre + margin];
}

/**
 * The exact two-sided p-value of so uneven a split of fair coin tosses.
 * On pairs of right-or-wrong results, this is McNemar's exact test.
 */
export function signTest(gains: number, losses: number): number {
  const tosses = gains + losses;
  const rarer = Math.min(gains, losses);

  // Logarithms, because 2 ** tosses overflows from 1,024 tosses on.
  let logChance = -tosses * Math.LN2;
  let tail = Math.exp(logChance);
  for (let heads = 1; heads <= rarer; heads++) {
    logChance += Math.log((tosses - heads + 1) / heads);
    tail += Math.exp(logChance);
  }
  return Math.min(1, Number((2 * tail).toPrecision(P_VALUE_DIGITS)));
}
