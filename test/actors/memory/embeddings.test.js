import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KEYS, PREFIX } from '../../../dist/actors/memory/layout.js';
import { memoryIn, userScopeName } from '../../../dist/actors/memory/port.js';
import { openMemories } from '../../../dist/app/services/memory/open.js';
import { embeddingsOf } from '../../../dist/app/settings/embeddings.js';
import { withFolder } from '../../support/folder.js';
import { sendJson, withServer } from '../../support/server.js';
import { textsOf, turns } from './support/rig.js';

const KEY = 'sk-very-secret';
const NOTES = ['I drive a blue automobile.', 'I drink tea.', 'I play chess.'];
const TOPICS = [/automobile|zoomer/, /tea|brew/, /chess|boardgame/];
const LONG_MS = 60_000;

/** An endpoint whose models know three topics. The model `shifted` has them on other axes. */
function withEndpoint(use) {
  const endpoint = { isDown: false, inputs: [], warnings: [], onInput() {} };
  async function answer(request, response, body) {
    const { model, input } = JSON.parse(body);
    if (endpoint.isDown || request.headers.authorization !== `Bearer ${KEY}`) {
      return sendJson(response, 503, { error: KEY });
    }
    if (input.some((text) => text.includes('unreadable'))) return sendJson(response, 400, {});
    endpoint.inputs.push(...input);
    await endpoint.onInput(input);
    const topics = model === 'shifted' ? [...TOPICS.slice(1), TOPICS[0]] : TOPICS;
    const data = input.map((text, index) => ({
      index,
      embedding: topics.map((topic) => Number(topic.test(text))),
    }));
    sendJson(response, 200, { data: data.reverse() });
  }
  /** Holds back the reply for a text. Resolves, once that is asked for, to what lets it go. */
  endpoint.hold = (text) =>
    new Promise((asked) => {
      endpoint.onInput = (input) => input.includes(text) && new Promise(asked);
    });
  return withFolder({}, (home) =>
    withServer(answer, (baseUrl) => {
      endpoint.withModel = async (model, work) => {
        const environment = {
          LILITH_HOME: home,
          LILITH_EMBEDDING_MODEL: model,
          LILITH_EMBEDDING_BASE_URL: baseUrl,
          LILITH_EMBEDDING_API_KEY: KEY,
        };
        const warn = (problem) => endpoint.warnings.push(problem);
        const memories = await openMemories(environment, { warn });
        await work(memories.memoryOf('ann'), memories).finally(() => memories.close());
      };
      return use(endpoint);
    }),
  );
}

const best = async (memory, query) => textsOf(await memory.search({ query, top_k: 1 }))[0];

async function addressOf({ backend }, user) {
  return memoryIn(await backend.scopes.current(userScopeName(user)));
}

function vectorKeysAt({ backend }, address) {
  return backend.journal.local.entries(address, PREFIX.vectors).map(([key]) => key);
}

test('a store gains its vectors by itself after an outage, and again when the model changes', () =>
  withEndpoint(async (endpoint) => {
    endpoint.isDown = true;
    await endpoint.withModel('first', async (memory) => {
      await memory.retract((await memory.write({ text: 'My PIN is 1234.' })).record);
      for (const text of ['An unreadable note.', ...NOTES]) await memory.write({ text });
      assert.is(await best(memory, 'tea'), NOTES[1]);
      assert.is(await memory.vectorsPending(LONG_MS), 0);
    });
    assert.is(endpoint.warnings.length, 1);
    assert.match(endpoint.warnings[0], 'HTTP 503');
    assert.not.match(endpoint.warnings[0], KEY);

    endpoint.isDown = false;
    const held = endpoint.hold(NOTES[2]);
    await endpoint.withModel('first', async (memory) => {
      (await held)();
      assert.equal(endpoint.inputs, NOTES);
      assert.is(await best(memory, 'zoomer'), NOTES[0]);
      assert.equal((await memory.records()).records.at(-1).key_dim, 3);
      // Enough for the index to be saved, with this model's vectors in it.
      await memory.ingest({ turns: turns(500) });
      assert.is(await memory.vectorsPending(LONG_MS), 0);
      await memory.ingest({ turns: turns(500, (index) => `Aside n${index}`) });
    });

    const heldAgain = endpoint.hold(NOTES[2]);
    await endpoint.withModel('shifted', async (memory) => {
      const release = await heldAgain;
      // Its vector for tea is the first model's for the car.
      assert.is((await memory.search({ query: 'brew' })).records[0].score, 0);
      assert.is(await memory.vectorsPending(), 1005);
      release();
      assert.is(await memory.vectorsPending(LONG_MS), 0);
      assert.equal((await memory.stats()).embeddings, { model: 'shifted', records: 1005 });
      assert.is(await best(memory, 'brew'), NOTES[1]);
      assert.equal((await memory.audit()).issues, []);
    });
  }));

test('no write waits for a vector, and no vector outlives its record or reaches another user', () =>
  withEndpoint((endpoint) =>
    endpoint.withModel('first', async (ann, memories) => {
      const held = endpoint.hold(NOTES[0]);
      const { record: car } = await ann.write({ text: NOTES[0] });
      const release = await held;
      const { record: tea } = await ann.write({ text: NOTES[1] });
      const { record: chess } = await ann.write({ text: NOTES[2], trusted: false });
      await ann.retract(car);
      release();
      assert.is(await best(ann, 'brew'), NOTES[1]);
      const address = await addressOf(memories, 'ann');
      assert.equal(vectorKeysAt(memories, address), [1, 2].map(KEYS.vector));

      await ann.retract(tea);
      assert.equal(vectorKeysAt(memories, address), [KEYS.vector(2)]);
      await ann.approve(chess);
      assert.ok((await ann.search({ query: 'boardgame' })).records[0].score > 0);

      const bob = memories.memoryOf('bob');
      await bob.write({ text: 'More tea.' });
      assert.equal(textsOf(await bob.search({ query: 'boardgame' })), ['More tea.']);

      const heldLast = endpoint.hold('Late chess.');
      await ann.write({ text: 'Late chess.' });
      const releaseLast = await heldLast;
      await memories.deleteUser('ann');
      releaseLast();
      await memories.embedAll();
      assert.equal(vectorKeysAt(memories, address), []);
      assert.equal((await ann.stats()).embeddings, null);
      assert.equal(endpoint.warnings, []);
    }),
  ));

test("the model's key goes only to the model's own endpoint", () => {
  const chat = { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1', OPENAI_API_KEY: KEY };
  const own = { ...chat, LILITH_EMBEDDING_MODEL: 'e' };
  const other = { ...own, LILITH_EMBEDDING_BASE_URL: 'http://127.0.0.1:2' };

  assert.is(embeddingsOf(own).endpoint.apiKey, KEY);
  assert.is(embeddingsOf(other).endpoint.apiKey, undefined);
});

test('the local model is the default, and one setting turns it off', () => {
  const environment = { HF_HOME: '/cache', HF_ENDPOINT: 'http://127.0.0.1:1/hub/' };
  const local = { cache: '/cache', hub: 'http://127.0.0.1:1/hub', folder: undefined };

  assert.equal(embeddingsOf(environment).local, local);
  assert.is(embeddingsOf({ HF_HUB_OFFLINE: '1' }).local.hub, undefined);
  assert.is(embeddingsOf({ LILITH_EMBEDDING_MODEL: 'Off' }), undefined);
  assert.throws(() => embeddingsOf({ HF_ENDPOINT: 'mirror' }), /HF_ENDPOINT must be/);
});

test.run();
