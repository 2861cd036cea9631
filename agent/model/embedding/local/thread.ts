// The entry of the thread that runs the model.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { folderOf, WEIGHTS, type LocalModel } from './files.js';
import { inputsOf } from './modern-bert.js';
import { prepare } from './prepare.js';
import { Tokenizer } from './tokenizer.js';
import { Weights } from './weights.js';

/** Time grows with length, and a query may have to wait for one record. */
const MAX_TOKENS = 256;
/** The model puts even unrelated texts at a cosine of 0.7, so what all its vectors share is taken off. */
const CENTRE = new URL(import.meta.resolve('#assets/embedding-centre.json'));

export interface Task {
  model: LocalModel;
  text: string;
}

type Encode = (text: string) => Promise<Float32Array>;

let encode: Encode | undefined;

async function load(model: LocalModel): Promise<Encode> {
  const { graph, vocabulary } = await prepare(model);
  const tokenizer = new Tokenizer(vocabulary);
  const weights = new Weights(join(folderOf(model), WEIGHTS.name));
  const { centre } = JSON.parse(await readFile(CENTRE, 'utf8')) as { centre: number[] };
  // Node 20 optimises even code that runs only at the start, which nearly doubles the CPU time of loading.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--wasm-tiering-budget=30000000');
  env.wasm.numThreads = 1;
  // The graph is written as it should run.
  const session = await InferenceSession.create(graph, { graphOptimizationLevel: 'disabled' });
  // One text at a time: a batch is no faster here, and a vector then depends on its text alone.
  return async (text) => {
    const inputs = Object.entries(inputsOf(weights, tokenizer.encode(text, MAX_TOKENS)));
    const tensors = inputs.map(([name, { values, shape }]) => [name, new Tensor(values, shape)]);
    const [output] = Object.values(await session.run(Object.fromEntries(tensors) as never));
    const vector = output?.data as Float32Array;
    const length = Math.hypot(...vector);
    return vector.map((value, index) => value / length - centre[index]!);
  };
}

export default async function embed({ model, text }: Task): Promise<Float32Array> {
  encode ??= await load(model);
  return encode(text);
}
