import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Learning, newLearningState } from '../../../dist/benchmarks/driver/learning.js';

/** A driver whose mail is kept, so that a test decides what is answered and when a timer rings. */
function driverWithAnswered(count) {
  const [sent, cancelled, stored] = [[], [], new Map()];
  const context = {
    self: 'driver/gaia.r~1/run',
    tell: (tag, { contract }, body) => String(sent.push({ tag, role: contract.role, body })),
    cancel: (to) => cancelled.push(to),
    keyspace: {
      get: async (key) => stored.get(key),
      set: (key, value) => stored.set(key, value),
      delete: (key) => stored.delete(key),
      list: async () => [...stored],
    },
  };
  const course = { library: 'shared.heuristics~1', cohort: 'c', needs: [] };
  const state = newLearningState();
  const learning = new Learning(context, course, state, { account: async () => {} });
  for (let job = 0; job < count; job++) {
    const task = { id: `t${job}`, question: 'Q', level: 1 };
    learning.reflectOn({
      job,
      task,
      coordinator: 'c',
      correct: true,
      isFair: true,
      seconds: 1,
      hints: [],
    });
  }
  const to = (role) => sent.filter((message) => message.role === role);
  const answer = ({ tag }, value) => learning.receive({ tag, outcome: { kind: 'replied', value } });
  const ring = () => answer(to('reflection-timer').at(-1), null);
  return { learning, state, cancelled, to, answer, ring };
}

test('with no memory node a run still ends, and its outcomes wait for the library', async () => {
  const { learning, state, cancelled, to, ring } = driverWithAnswered(1005);
  assert.is(to('reflection').length, 1000);
  for (const awaited of ['the reflections', 'the library']) {
    assert.not(learning.isDone(), awaited);
    await ring();
  }
  assert.ok(learning.isDone());
  assert.equal([cancelled.length, state.missed], [1000, 1005]);
  assert.is(to('heuristics').flatMap(({ body }) => body.lessons).length, 1000);
});

test('a run waits for reflections while they keep coming, but not for more failures', async () => {
  const { learning, state, to, answer, ring } = driverWithAnswered(3);
  const [first, second] = to('reflection');
  const reflection = { proposals: [], usage: {}, seconds: 1 };
  learning.isDone();
  await answer(first, reflection);
  await ring();
  assert.is(state.open, 2);

  learning.isDone();
  await answer(second, { ...reflection, error: 'The model is down.' });
  await ring();
  assert.equal([state.open, learning.isDone()], [0, false]);
  await answer(to('heuristics').at(-1), { kind: 'learned' });
  assert.ok(learning.isDone());
});

test.run();
