import { TopHits } from './top-hits.js';
import { MAX_VECTOR_DIMENSIONS, type Hit } from './types.js';

/** Past this many vectors, their signs choose which ones are compared in full. */
const MAX_COMPARED = 512;
const BACKGROUND_SAMPLE = 64;
const MIN_BACKGROUND_SAMPLE = 8;
/** Even where all records are alike, some room is left above them. */
const MAX_BACKGROUND = 0.9;
const WORD_BITS = 32;

interface Embedding {
  unit: Float32Array;
  /** One bit a dimension: whether it is positive. */
  signs: number[];
}

/** How near records are to one query. */
export interface Similarity {
  nearest: Hit[];
  /** 1 for the same direction, 0 for no nearer than unrelated records are. */
  of(slot: number): number;
}

function unitOf(vector: ArrayLike<number>): Float32Array | undefined {
  if (vector.length > MAX_VECTOR_DIMENSIONS) {
    throw new RangeError(`A vector may have at most ${MAX_VECTOR_DIMENSIONS} dimensions.`);
  }
  const copy = Float32Array.from(vector);
  const length = Math.sqrt(dot(copy, copy));
  return length > 0 && Number.isFinite(length) ? copy.map((part) => part / length) : undefined;
}

function signsOf(unit: Float32Array): number[] {
  const signs = new Array<number>(Math.ceil(unit.length / WORD_BITS)).fill(0);
  for (let index = 0; index < unit.length; index++) {
    if (unit[index]! > 0) signs[Math.floor(index / WORD_BITS)]! |= 1 << (index % WORD_BITS);
  }
  return signs;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index]! * b[index]!;
  return sum;
}

function differingBits(a: number[], b: number[]): number {
  let count = 0;
  for (let index = 0; index < a.length; index++) {
    // Sums the bits in pairs, then fours, then bytes.
    let bits = a[index]! ^ b[index]!;
    bits -= (bits >>> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
    count += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return count;
}

/** The records' embeddings. A vector of zeros, or with a NaN, counts as none. */
export class Vectors {
  readonly bySlot = new Map<number, Embedding>();

  add(slot: number, vector: ArrayLike<number>): void {
    const unit = unitOf(vector);
    if (unit) this.restore(slot, unit);
  }

  restore(slot: number, unit: Float32Array): void {
    this.bySlot.set(slot, { unit, signs: signsOf(unit) });
  }

  remove(slot: number): void {
    this.bySlot.delete(slot);
  }

  compare(vector: ArrayLike<number> | undefined, limit: number): Similarity | undefined {
    const query = vector && unitOf(vector);
    if (!query) return undefined;
    const signs = signsOf(query);
    const shortlist = new TopHits(MAX_COMPARED);
    const sample: number[] = [];
    this.bySlot.forEach((embedding, slot) => {
      if (embedding.unit.length !== query.length) return;
      shortlist.offer(slot, -differingBits(signs, embedding.signs));
      if (sample.length < BACKGROUND_SAMPLE) sample.push(dot(query, embedding.unit));
    });

    // Some models put unrelated texts at a cosine of 0.1 and others at 0.7.
    const lowerQuartile = sample.sort((a, b) => a - b)[Math.floor(sample.length / 4)] ?? 0;
    const background =
      sample.length < MIN_BACKGROUND_SAMPLE ? 0 : Math.min(lowerQuartile, MAX_BACKGROUND);
    const of = (slot: number): number => {
      const unit = this.bySlot.get(slot)?.unit;
      if (unit?.length !== query.length) return 0;
      return Math.max(0, (dot(query, unit) - background) / (1 - background));
    };

    const nearest = new TopHits(limit);
    for (const { slot } of shortlist.sorted()) nearest.offer(slot, of(slot));
    return { nearest: nearest.sorted().filter((hit) => hit.score > 0), of };
  }
}
