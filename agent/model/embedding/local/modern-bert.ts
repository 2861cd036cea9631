// The model's encoder, a ModernBERT, as a graph over one text. Its matrices are 8-bit integers.
import { Graph } from './onnx.js';
import type { Weights } from './weights.js';

/** From the model's config.json. */
const WIDTH = 384;
const LAYERS = 12;
const HEADS = 12;
const GLOBAL_EVERY = 3;
const LOCAL_REACH = 64;
const ROTARY_BASES = { global: 150_000, local: 160_000 };

const HEAD_WIDTH = WIDTH / HEADS;
const MASKED = -1e9;
const MAX_INT8 = 127;

type Reach = keyof typeof ROTARY_BASES;
export type Inputs = Record<string, { values: Float32Array; shape: number[] }>;

/** Its one output is the text's vector. */
export function buildEncoder(weights: Weights): Uint8Array {
  return new Builder(weights).build();
}

/** The table of tokens is most of the model, so it stays on disk and outside the graph. */
export function inputsOf(weights: Weights, tokens: number[]): Inputs {
  const { length } = tokens;
  const rows = new Float32Array(length * WIDTH);
  tokens.forEach((token, place) => {
    rows.set(
      weights.values('embeddings.tok_embeddings.weight', token * WIDTH, WIDTH),
      place * WIDTH,
    );
  });
  const inputs: Inputs = {
    tokens: { values: rows, shape: [length, WIDTH] },
    mask: table(length, length, (from, to) => (Math.abs(from - to) > LOCAL_REACH ? MASKED : 0)),
  };
  // Queries and keys are both rotated, so each takes the root of attention's scale.
  const scale = HEAD_WIDTH ** -0.25;
  const half = HEAD_WIDTH / 2;
  for (const [reach, base] of Object.entries(ROTARY_BASES)) {
    const rates = Array.from({ length: HEAD_WIDTH }, (_, part) =>
      part < half ? -(base ** (-part / half)) : base ** (1 - part / half),
    );
    for (const wave of ['cos', 'sin'] as const) {
      const at = (place: number, part: number): number => scale * Math[wave](place * rates[part]!);
      inputs[`${reach}-${wave}`] = table(length, HEAD_WIDTH, at);
    }
  }
  return inputs;
}

function table(
  rows: number,
  columns: number,
  at: (row: number, column: number) => number,
): Inputs[string] {
  const values = new Float32Array(rows * columns);
  for (let index = 0; index < values.length; index++) {
    values[index] = at(Math.floor(index / columns), index % columns);
  }
  return { values, shape: [rows, columns] };
}

class Builder {
  private readonly graph = new Graph();

  constructor(private readonly weights: Weights) {}

  build(): Uint8Array {
    const { graph } = this;
    for (const name of ['mask', 'global-cos', 'global-sin', 'local-cos', 'local-sin']) {
      graph.input(name);
    }
    let state = this.normalise(graph.input('tokens'), 'embeddings.norm');
    for (let layer = 0; layer < LAYERS; layer++) {
      const name = `layers.${layer}`;
      const input = layer === 0 ? state : this.normalise(state, `${name}.attn_norm`);
      const reach = layer % GLOBAL_EVERY === 0 ? 'global' : 'local';
      state = graph.apply('Add', [state, this.attend(input, `${name}.attn`, reach)]);
      // The vector is the first token's state, so the others need no last step.
      if (layer === LAYERS - 1) state = graph.apply('Gather', [state, graph.integers(0)]);
      const fed = this.feedForward(this.normalise(state, `${name}.mlp_norm`), `${name}.mlp`);
      state = graph.apply('Add', [state, fed]);
    }
    return graph.toModel(this.normalise(state, 'final_norm'));
  }

  private attend(input: string, name: string, reach: Reach): string {
    const { graph } = this;
    const projected = this.project(input, `${name}.Wqkv`, WIDTH);
    const byToken = graph.apply('Reshape', [projected, graph.integers(-1, 3 * HEADS, HEAD_WIDTH)]);
    const byHead = graph.apply('Transpose', [byToken], { perm: [1, 0, 2] });
    const [queriesAndKeys, values] = graph.split(byHead, 0, [2 * HEADS, HEADS]);
    const [queries, keys] = graph.split(this.rotate(queriesAndKeys, reach), 0);

    const scores = graph.apply('com.microsoft:FusedMatMul', [queries, keys], { transB: 1 });
    const inReach = reach === 'local' ? graph.apply('Add', [scores, 'mask']) : scores;
    const mixed = graph.apply('MatMul', [graph.apply('Softmax', [inReach]), values]);
    const heads = graph.apply('Transpose', [mixed], { perm: [1, 0, 2] });
    const joined = graph.apply('Reshape', [heads, graph.integers(-1, WIDTH)]);
    return this.project(joined, `${name}.Wo`, WIDTH);
  }

  private rotate(value: string, reach: Reach): string {
    const { graph } = this;
    const swapped = graph.apply('Concat', graph.split(value, -1).reverse(), { axis: -1 });
    return graph.apply('Add', [
      graph.apply('Mul', [value, `${reach}-cos`]),
      graph.apply('Mul', [swapped, `${reach}-sin`]),
    ]);
  }

  private feedForward(input: string, name: string): string {
    const { graph } = this;
    const [value, gate] = graph.split(this.project(input, `${name}.Wi`, WIDTH), -1);
    const activated = graph.apply('Mul', [value, graph.apply('Sigmoid', [value])]);
    return this.project(graph.apply('Mul', [activated, gate]), `${name}.Wo`, 4 * WIDTH);
  }

  private normalise(input: string, name: string): string {
    const scale = this.graph.constant(this.weights.values(`${name}.weight`));
    return this.graph.apply('LayerNormalization', [input, scale]);
  }

  /** A few tokens have far larger values than the rest, so each is scaled by its own largest. */
  private project(input: string, name: string, width: number): string {
    const { graph } = this;
    const { matrix, scales } = quantised(this.weights.values(`${name}.weight`), width);
    const largest = graph.apply('ReduceMax', [graph.apply('Abs', [input])], { axes: [-1] });
    const product = graph.apply('com.microsoft:DynamicQuantizeMatMul', [
      graph.apply('Div', [input, largest]),
      graph.constant(matrix, [width, scales.length]),
      graph.constant(scales),
    ]);
    return graph.apply('Mul', [product, largest]);
  }
}

/** Turns each row of `width` values into a column of integers, with a scale of its own. */
function quantised(rows: Float32Array, width: number): { matrix: Int8Array; scales: Float32Array } {
  const matrix = new Int8Array(rows.length);
  const scales = new Float32Array(rows.length / width);
  for (let column = 0; column < scales.length; column++) {
    const row = rows.subarray(column * width, (column + 1) * width);
    let largest = 0;
    for (let index = 0; index < width; index++) largest = Math.max(largest, Math.abs(row[index]!));
    const scale = (scales[column] = largest / MAX_INT8);
    for (let index = 0; index < width; index++) {
      matrix[index * scales.length + column] = Math.round(row[index]! / scale);
    }
  }
  return { matrix, scales };
}
