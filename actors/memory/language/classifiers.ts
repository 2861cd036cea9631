// Linear classifiers over the local model's vectors, which know a kind of text in any wording or
// language. `npm run train:classifiers` fits them to the examples in scripts/classifiers/.
import { readFileSync } from 'node:fs';
import type { StandingKind } from './standing.js';

const FILE = new URL(import.meta.resolve('#assets/classifiers.json'));

type Label = StandingKind | 'small-talk';

interface Classifiers {
  model: string;
  labels: Record<Label, { weights: number[]; bias: number }>;
}

let classifiers: Classifiers | undefined;

/** How likely a text is of this kind. Undefined for a vector from another model. */
export function probabilityOf(
  label: Label,
  vector: ArrayLike<number>,
  model: string | undefined,
): number | undefined {
  classifiers ??= JSON.parse(readFileSync(FILE, 'utf8')) as Classifiers;
  const { weights, bias } = classifiers.labels[label];
  if (model !== classifiers.model || vector.length !== weights.length) return undefined;
  let product = 0;
  let squares = 0;
  for (let index = 0; index < weights.length; index++) {
    product += weights[index]! * vector[index]!;
    squares += vector[index]! * vector[index]!;
  }
  return squares > 0 ? 1 / (1 + Math.exp(-product / Math.sqrt(squares) - bias)) : undefined;
}
