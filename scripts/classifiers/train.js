// Fits the classifiers in assets/classifiers.json to the model-labelled examples beside this file.
// It needs the local embedding model on this machine. Raise the index's FORMAT_VERSION afterwards.
import { readFile, writeFile } from 'node:fs/promises';
import embed from '../../dist/agent/model/embedding/local/thread.js';
import { embeddingsOf } from '../../dist/app/settings/embeddings.js';

const FILE = new URL('../../assets/classifiers.json', import.meta.url);
const SPEAKERS = ['user', 'Ana', 'Ben', 'Kim', 'Leila', 'Tom'];
const STEPS = 300;
const RATE = { weights: 8, bias: 2 };
const PENALTY = 0.001;

const { model, local } = embeddingsOf({ ...process.env, LILITH_EMBEDDING_MODEL: undefined });

/** A turn is embedded with its speaker's name, so some examples of records get one. */
async function vectorsOf(name, { areRecords }) {
  const lines = (await readFile(new URL(`${name}.txt`, import.meta.url), 'utf8'))
    .trim()
    .split('\n');
  const vectors = [];
  for (const [index, line] of lines.entries()) {
    const isTurn = areRecords && index % 3 === 0 && !/user/i.test(line);
    const text = isTurn ? `${SPEAKERS[(index / 3) % SPEAKERS.length]}: ${line}` : line;
    const vector = await embed({ model: local, text });
    const length = Math.hypot(...vector);
    vectors.push(vector.map((value) => value / length));
  }
  return vectors;
}

/** Logistic regression by gradient descent. Both classes weigh the same, whatever their sizes. */
function fit(positives, negatives) {
  let weights = Array.from(positives[0], () => 0);
  let bias = 0;
  for (let step = 0; step < STEPS; step++) {
    const gradient = weights.map((weight) => PENALTY * weight);
    let ofBias = 0;
    for (const [truth, vectors] of [negatives, positives].entries()) {
      for (const vector of vectors) {
        const logit = vector.reduce((sum, value, index) => sum + value * weights[index], bias);
        const error = (1 / (1 + Math.exp(-logit)) - truth) / vectors.length / 2;
        vector.forEach((value, index) => (gradient[index] += error * value));
        ofBias += error;
      }
    }
    weights = weights.map((weight, index) => weight - RATE.weights * gradient[index]);
    bias -= RATE.bias * ofBias;
  }
  const rounded = (number) => Number(number.toFixed(3));
  return { bias: rounded(bias), weights: weights.map(rounded) };
}

const smallTalk = await vectorsOf('small-talk', { areRecords: false });
const others = await vectorsOf('other', { areRecords: true });
const labels = { 'small-talk': fit(smallTalk, await vectorsOf('request', { areRecords: false })) };
for (const kind of ['health', 'diet', 'instruction']) {
  labels[kind] = fit(await vectorsOf(kind, { areRecords: true }), others);
}
await writeFile(FILE, `${JSON.stringify({ model, labels })}\n`);
