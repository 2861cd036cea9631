import { getOrCreate } from '../../../agent/get-or-create.js';
import { MAX_VECTOR_DIMENSIONS } from '../../../protocol/memory/messages.js';
import { TopHits } from './top-hits.js';
import type { Hit } from './types.js';

/** Up to this many vectors, all are compared in full. */
const MAX_EXACT = 2048;
/** Of more, their signs choose this many. */
const SHORTLIST = 512;
/** Above 1, the early rounds of that choice, which know little, drop fewer. */
const CAUTION = 1.25;
const MAX_TIED = 4;
const SPREAD_SAMPLE = 128;
/** The mean of fewer says too little about what they share. */
const MIN_CENTRED = 8;
/** Sums are kept in whole numbers, so that a removal undoes an addition exactly. */
const SUM_UNIT = 2 ** 16;
const MIN_LENGTHS = 0.002;
const GROWTH = 1.25;
const MAX_INT8 = 127;
const WORD_BITS = 32;
const WORDS_AT_ONCE = 3;

/**
 * How near records are to one query. What all of a memory's vectors share, such as their language,
 * is taken off first, so unrelated texts lie around 0 whatever the model.
 */
export interface Similarity {
  /** Best first, scored by `of`. */
  nearest: Hit[];
  /** The cosine, or 0 if that is negative or the record has no vector. */
  of(slot: number): number;
  /** The standard deviation of the records' cosines. */
  spread: number;
}

/** Flat arrays with a row for each slot, so that a snapshot is a few copies. */
export interface VectorTable {
  dimensions: number;
  count: number;
  values: Int8Array;
  /** One over each row's length, or 0 for a slot with no vector. */
  scales: Float32Array;
  /** Of the unit vectors. */
  sums: Float64Array;
  /** One bit a dimension: whether it lies above `centre`. */
  signs: Int32Array;
  /** The mean as it was at some time. It is found again at the count `recentresAt`. */
  centre: Float64Array;
  recentresAt: number;
}

/** The vector's direction in one byte a dimension. All zeros if it has none. */
export function quantise(vector: ArrayLike<number>): Int8Array {
  if (vector instanceof Int8Array) return vector;
  const values = Float32Array.from(vector);
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Int8Array.from(values, (value) => Math.round((value / largest) * MAX_INT8));
}

function emptyTable(dimensions: number): VectorTable {
  const rows = { values: new Int8Array(), scales: new Float32Array(), signs: new Int32Array() };
  const [sums, centre] = [new Float64Array(dimensions), new Float64Array(dimensions)];
  return { dimensions, count: 0, ...rows, sums, centre, recentresAt: MAX_EXACT };
}

/** The records' vectors. One with no direction, or of another length than the rest, counts as none. */
export class Vectors {
  constructor(private table = emptyTable(0)) {}

  static copyOf({ values, scales, signs, sums, centre, ...counts }: VectorTable): Vectors {
    const rows = { values: values.slice(), scales: scales.slice(), signs: signs.slice() };
    return new Vectors({ ...counts, ...rows, sums: sums.slice(), centre: centre.slice() });
  }

  /** Its arrays are views, which last until the next change. */
  get saved(): VectorTable {
    const { values, scales, signs, dimensions } = this.table;
    const rows = scales.findLastIndex((scale) => scale > 0) + 1;
    return {
      ...this.table,
      values: values.subarray(0, rows * dimensions),
      scales: scales.subarray(0, rows),
      signs: signs.subarray(0, rows * this.words),
    };
  }

  add(slot: number, vector: ArrayLike<number>): void {
    if (vector.length > MAX_VECTOR_DIMENSIONS) {
      throw new RangeError(`A vector may have at most ${MAX_VECTOR_DIMENSIONS} dimensions.`);
    }
    this.remove(slot);
    if (this.table.count === 0) this.table = emptyTable(vector.length);
    const { table } = this;
    const row = quantise(vector);
    const scale = scaleOf(row);
    if (row.length !== table.dimensions || scale === 0) return;
    if (slot >= table.scales.length) this.grow(Math.ceil((slot + 1) * GROWTH));
    table.values.set(row, slot * table.dimensions);
    table.scales[slot] = scale;
    table.signs.set(this.signsOf(row, scale), slot * this.words);
    this.tally(slot, 1);
    if (table.count >= table.recentresAt) this.recentre();
  }

  remove(slot: number): void {
    const { table, words } = this;
    if (!table.scales[slot]) return;
    this.tally(slot, -1);
    table.scales[slot] = 0;
    this.rowAt(slot).fill(0);
    table.signs.fill(0, slot * words, (slot + 1) * words);
  }

  clear(): void {
    this.table = emptyTable(0);
  }

  compare(vector: ArrayLike<number> | undefined, limit: number): Similarity | undefined {
    const { dimensions, count, values, scales } = this.table;
    if (vector?.length !== dimensions || count === 0) return undefined;
    const query = quantise(vector);
    const scale = scaleOf(query);
    if (scale === 0) return undefined;
    const mean = count < MIN_CENTRED ? new Float64Array(dimensions) : this.mean();
    const cosineAt = centredCosines(
      Float64Array.from(query, (value) => value * scale),
      mean,
    );
    const cosines = new Map<number, number>();
    const cosineOf = (slot: number): number =>
      getOrCreate(cosines, slot, () => cosineAt(values, slot * dimensions, scales[slot]!));
    const of = (slot: number): number => (scales[slot] ? Math.max(0, cosineOf(slot)) : 0);

    const isExact = count <= MAX_EXACT;
    const sample = this.sample(isExact ? count : SPREAD_SAMPLE);
    const squares = sample.reduce((sum, slot) => sum + cosineOf(slot) ** 2, 0);
    const nearest = new TopHits(limit);
    const compared = isExact ? sample : this.shortlist(query, scale, Math.max(SHORTLIST, limit));
    for (const slot of compared) nearest.offer(slot, of(slot));
    const spread = Math.sqrt(squares / sample.length);
    return { nearest: nearest.sorted().filter((hit) => hit.score > 0), of, spread };
  }

  private tally(slot: number, sign: 1 | -1): void {
    const { sums, scales } = this.table;
    const [row, weight] = [this.rowAt(slot), scales[slot]! * SUM_UNIT];
    for (let index = 0; index < row.length; index++) {
      sums[index]! += sign * ((row[index]! * weight) | 0);
    }
    this.table.count += sign;
  }

  private mean(): Float64Array {
    const { sums, count } = this.table;
    return sums.map((sum) => sum / SUM_UNIT / count);
  }

  private get words(): number {
    return WORDS_AT_ONCE * Math.ceil(this.table.dimensions / WORD_BITS / WORDS_AT_ONCE);
  }

  private rowAt(slot: number): Int8Array {
    const { values, dimensions } = this.table;
    return values.subarray(slot * dimensions, (slot + 1) * dimensions);
  }

  /** Slots with vectors, evenly spread: about this many, or all. */
  private sample(size: number): number[] {
    const { scales, count } = this.table;
    const step = Math.ceil(count / size);
    const slots: number[] = [];
    for (let slot = 0; slot < scales.length; slot += scales[slot] ? step : 1) {
      if (scales[slot]) slots.push(slot);
    }
    return slots;
  }

  /** The slots whose signs differ least from the query's. Each round reads more bits of fewer slots. */
  private shortlist(query: Int8Array, scale: number, size: number): Int32Array {
    const { signs, scales, count } = this.table;
    const wanted = this.signsOf(query, scale);
    const field = { slots: new Int32Array(count), distances: new Uint16Array(count), count: 0 };
    for (let slot = scales.length - 1; slot >= 0; slot--) {
      if (scales[slot] !== 0) field.slots[field.count++] = slot;
    }
    for (let word = 0; word < wanted.length; word += WORDS_AT_ONCE) {
      const counts = addDistances(field, wanted, signs, word);
      const shareRead = (word + WORDS_AT_ONCE) / wanted.length;
      keepNearest(field, counts, Math.round(count * (size / count) ** (shareRead ** CAUTION)));
    }
    // Only copies of one text tie in great numbers.
    return field.slots.subarray(0, Math.min(field.count, MAX_TIED * size));
  }

  private signsOf(row: Int8Array, scale: number): Int32Array {
    const { centre } = this.table;
    const signs = new Int32Array(this.words);
    for (let index = 0; index < row.length; index++) {
      signs[index >> 5]! |= Number(row[index]! * scale > centre[index]!) << index;
    }
    return signs;
  }

  private recentre(): void {
    const { table, words } = this;
    const { scales, signs } = table;
    table.centre = this.mean();
    scales.forEach((scale, slot) => {
      if (scale > 0) signs.set(this.signsOf(this.rowAt(slot), scale), slot * words);
    });
    table.recentresAt = 2 * table.count;
  }

  private grow(rows: number): void {
    const { table } = this;
    const { values, scales, signs } = table;
    (table.values = new Int8Array(rows * table.dimensions)).set(values);
    (table.scales = new Float32Array(rows)).set(scales);
    (table.signs = new Int32Array(rows * this.words)).set(signs);
  }
}

/** Gives the cosine of a unit vector and a row, each less the mean. */
function centredCosines(
  unit: Float64Array,
  mean: Float64Array,
): (rows: Int8Array, start: number, scale: number) => number {
  const query = unit.map((value, index) => value - mean[index]!);
  const [queryLength, meanSquared] = [Math.hypot(...query), Math.hypot(...mean) ** 2];
  const shift = query.reduce((sum, value, index) => sum + value * mean[index]!, 0);
  return (rows, start, scale) => {
    let withQuery = 0;
    let withMean = 0;
    for (let index = 0; index < query.length; index++) {
      const value = rows[start + index]!;
      withQuery += value * query[index]!;
      withMean += value * mean[index]!;
    }
    const lengths = queryLength * Math.sqrt(1 - 2 * withMean * scale + meanSquared);
    // Records that are all alike leave nothing but rounding errors.
    return lengths > MIN_LENGTHS ? (withQuery * scale - shift) / lengths : 0;
  };
}

function scaleOf(row: Int8Array): number {
  let squares = 0;
  for (let index = 0; index < row.length; index++) squares += row[index]! * row[index]!;
  return squares > 0 ? Math.fround(1 / Math.sqrt(squares)) : 0;
}

/** The first `count` slots are still in the running, newest first. */
interface Field {
  slots: Int32Array;
  distances: Uint16Array;
  count: number;
}

/** Adds the differing bits of three more words. Returns how many slots then lie at each distance. */
function addDistances(
  field: Field,
  wanted: Int32Array,
  signs: Int32Array,
  word: number,
): Int32Array {
  const { slots, distances, count } = field;
  const [first, second, third] = [wanted[word]! | 0, wanted[word + 1]! | 0, wanted[word + 2]! | 0];
  const words = wanted.length;
  const counts = new Int32Array(words * WORD_BITS + 1);
  for (let index = 0; index < count; index++) {
    const at = slots[index]! * words + word;
    const fours =
      bitsByFours(first ^ signs[at]!) +
      bitsByFours(second ^ signs[at + 1]!) +
      bitsByFours(third ^ signs[at + 2]!);
    const bytes = (fours & 0x0f0f0f0f) + ((fours >>> 4) & 0x0f0f0f0f);
    counts[(distances[index]! += Math.imul(bytes, 0x01010101) >>> 24)]!++;
  }
  return counts;
}

/** Slots as near as the last that fits are kept too. */
function keepNearest(field: Field, counts: Int32Array, size: number): void {
  const { slots, distances, count } = field;
  let edge = 0;
  for (let sum = 0; edge < counts.length && sum < size;) sum += counts[edge++]!;
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const distance = distances[index]!;
    slots[kept] = slots[index]!;
    distances[kept] = distance;
    // Adds 1 if it is within the edge. A branch would be mispredicted half of the time.
    kept += (distance - edge) >>> 31;
  }
  field.count = kept;
}

/** Each four bits then hold the count of their ones. Three such counts still fit in four bits. */
function bitsByFours(bits: number): number {
  const pairs = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  return ((pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)) | 0;
}
