// Runs the real embedding model, which it fetches as a user's first run does.
import { readFile } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { within } from '../../../../dist/agent/within.js';
import { Host } from '../../../../dist/app/host/host.js';
import { memoriesOf } from '../../../../dist/app/services/memory/open.js';
import { embeddingsOf } from '../../../../dist/app/settings/embeddings.js';
import { filledIn, Home } from '../../../../dist/app/settings/environment.js';
import { withFolder } from '../../../support/folder.js';
import { testIf } from '../../../support/shared.js';

/** What has arrived by then is kept for the next run. */
const FETCH_PATIENCE_MS = 90_000;
const REFERENCE = new URL('../../../fixtures/reference-vectors.json', import.meta.url);
const CENTRE = new URL(import.meta.resolve('#assets/embedding-centre.json'));
const FACTS = {
  'What medication am I on?': 'Ich nehme jeden Morgen Warfarin.',
  我对什么过敏: 'I am allergic to peanuts.',
  'Where does my mum live?': '我妈妈住在成都。',
  'Which instrument?': 'Je joue du violoncelle depuis dix ans.',
};

function cosineOf(left, right) {
  const product = left.reduce((sum, value, index) => sum + value * right[index], 0);
  return product / Math.hypot(...left) / Math.hypot(...right);
}

async function observe(host) {
  const source = await host.embeddings.backfill();
  if (!(await within(FETCH_PATIENCE_MS, source.awaitModel()))) return undefined;
  const { centre } = JSON.parse(await readFile(CENTRE));
  const cosines = [];
  for (const { text, vector } of JSON.parse(await readFile(REFERENCE)).texts) {
    const plain = [...new Int8Array(Buffer.from(vector, 'base64'))];
    const expected = plain.map((value, index) => value / Math.hypot(...plain) - centre[index]);
    cosines.push(cosineOf(await source.embedQuery(text), expected));
  }
  const memory = memoriesOf(host).memoryOf('ann');
  for (const text of Object.values(FACTS)) await memory.write({ text });
  await memory.vectorsPending(FETCH_PATIENCE_MS);
  const found = [];
  for (const query of Object.keys(FACTS)) {
    found.push((await memory.search({ query })).records[0].text);
  }
  await memory.stats();
  return { cosines, found };
}

const problems = [];
const observed = await withFolder({}, async (LILITH_HOME) => {
  const environment = filledIn({ ...process.env, LILITH_HOME, LILITH_EMBEDDING_MODEL: '' });
  const host = await Host.open(
    { home: new Home(environment), environment },
    {
      roles: ['memory'],
      embeddings: embeddingsOf(environment),
      warn: (problem) => problems.push(problem),
      inform() {},
    },
  );
  return observe(host).finally(() => host.close());
});

// A model that is here and does not run is a failure.
const isAbsent = !observed && problems.every((problem) => /be(en)? fetched/.test(problem));
const reason = problems[0] ?? 'the model is still on its way';

testIf(
  test,
  !isAbsent,
  reason,
)('the model agrees with its reference, and searches across languages', () => {
  assert.equal(problems, []);
  for (const cosine of observed.cosines) assert.ok(cosine > 0.99, `${cosine}`);
  assert.equal(observed.found, Object.values(FACTS));
});

test.run();
