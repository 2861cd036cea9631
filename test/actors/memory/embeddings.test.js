import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Embedder } from '../../../dist/actors/memory/embedder.js';
import { UserMemories } from '../../../dist/actors/memory/users.js';
import { embeddingEndpointOf } from '../../../dist/app/settings/embeddings.js';
import { sendJson, withServer } from '../../support/server.js';
import { sharedRig, textsOf } from './support/rig.js';

const rig = sharedRig(test);
const KEY = 'sk-very-secret';
const NOTES = ['I drive a blue automobile.', 'I drink tea.', 'I play chess.'];
const TOPICS = [/automobile|zoomer/, /tea/, /chess/];

/** An endpoint whose models know three topics. The model `shifted` has them on other axes. */
function withEndpoint(use) {
  const endpoint = { isDown: false, inputs: [], warnings: [] };
  function answer(request, response, body) {
    const { model, input } = JSON.parse(body);
    if (endpoint.isDown || request.headers.authorization !== `Bearer ${KEY}`) {
      return sendJson(response, 503, { error: KEY });
    }
    if (input.some((text) => text.includes('unreadable'))) return sendJson(response, 400, {});
    endpoint.inputs.push(...input);
    const topics = model === 'shifted' ? [...TOPICS.slice(1), TOPICS[0]] : TOPICS;
    const data = input.map((text, index) => ({
      index,
      embedding: topics.map((topic) => Number(topic.test(text))),
    }));
    sendJson(response, 200, { data: data.reverse() });
  }
  return withServer(answer, (baseUrl) => {
    endpoint.memoryWith = (model) => {
      const warn = (problem) => endpoint.warnings.push(problem);
      const embedder = new Embedder({ endpoint: { model, baseUrl, apiKey: KEY }, restMs: 0, warn });
      return new UserMemories({ ...rig, embedder }).memoryOf(baseUrl);
    };
    return use(endpoint);
  });
}

const best = async (memory, query) => textsOf(await memory.search({ query, top_k: 1 }))[0];

test("embeddings find a record that shares no word, and another model's are never mixed in", () =>
  withEndpoint(async ({ memoryWith }) => {
    const first = memoryWith('first');
    for (const text of NOTES) await first.write({ text });
    assert.is(await best(first, 'zoomer'), NOTES[0]);
    await first.stats();

    const shifted = memoryWith('shifted');
    // Its vector for tea is the first model's for the car.
    const { records } = await shifted.search({ query: 'steam' });

    assert.equal(
      records.map(({ score }) => score),
      [0, 0, 0],
    );
    assert.equal((await shifted.stats()).embeddings, { model: 'shifted', records: 3 });
    assert.is(await best(shifted, 'zoomer'), NOTES[0]);
    assert.equal((await shifted.audit()).issues, []);
  }));

test('while the endpoint is down words alone do, and afterwards it gets all but what was forgotten', () =>
  withEndpoint(async (endpoint) => {
    const memory = endpoint.memoryWith('first');
    endpoint.isDown = true;
    await memory.retract((await memory.write({ text: 'My PIN is 1234.' })).record);
    for (const text of ['An unreadable note.', ...NOTES.slice(0, 2)]) await memory.write({ text });
    assert.is(await best(memory, 'tea'), NOTES[1]);
    await memory.stats();

    endpoint.isDown = false;
    await memory.write({ text: NOTES[2] });

    assert.equal(endpoint.inputs, NOTES);
    assert.is(await best(memory, 'zoomer'), NOTES[0]);
    assert.is((await memory.records()).records[1].key_dim, 3);
    assert.match(endpoint.warnings[0], 'HTTP 503');
    assert.not.match(endpoint.warnings.join(), KEY);
  }));

test("the model's key goes only to the model's own endpoint", () => {
  const chat = { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1', OPENAI_API_KEY: KEY };
  const own = { ...chat, LILITH_EMBEDDING_MODEL: 'e' };

  assert.is(embeddingEndpointOf(chat), undefined);
  assert.is(embeddingEndpointOf(own).apiKey, KEY);
  assert.is(
    embeddingEndpointOf({ ...own, LILITH_EMBEDDING_BASE_URL: 'http://127.0.0.1:2' }).apiKey,
    undefined,
  );
});

test.run();
