import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { keyOf, statusOf } from '../../../dist/actors/heuristics/rule.js';
import { hashOfQuestion } from '../../../dist/actors/heuristics/terms.js';
import { chooseSet } from '../../../dist/app/services/heuristics/choice.js';
import { readLibrary } from '../../../dist/app/services/heuristics/library.js';
import { encode } from '../../../dist/protocol/codec.js';
import { LIBRARY_SCOPE_NAME, libraryOf } from '../../../dist/protocol/heuristics.js';
import { signal } from '../../app/support/project.js';
import { withRig } from '../../runtime/support/rig.js';

const PLAIN = { question: 'q', cohort: 'c', correct: true, applied: [], proposals: [] };

let rig;
let closed;
const done = signal();

test.before(async () => {
  const entry = '../../../dist/bundle/worker.js';
  const settings = { roles: ['heuristics'], channel: 'unheard' };
  rig = await new Promise((resolve) => {
    closed = withRig((started) => (resolve(started), done.given), { entry, settings });
  });
});
test.after(() => (done.give(), closed));

/** Each test has an empty library, on one runtime. */
async function withLibrary(use) {
  const { backend, runtime } = rig;
  const scope = await backend.scopes.renew(await backend.scopes.share(LIBRARY_SCOPE_NAME));
  const ask = (message) => runtime.ask(libraryOf(scope), message);
  const own = async () =>
    (await readLibrary(backend)).filter(({ origin }) => origin !== 'starting');
  await use({
    own,
    withheldFrom: async (id, question = 'Another?') =>
      (await chooseSet(backend, [{ id, question }])).settings.withheld,
    find: async (text) => (await own()).find(({ rule }) => rule === text),
    learn: (...lessons) =>
      ask({ type: 'learn', lessons: lessons.map((lesson) => ({ ...PLAIN, ...lesson })) }),
    import: async (rules) =>
      ask({ type: 'import', file: await backend.files.put(scope, encode(rules)) }),
  });
}

const proposing = (rule, taskId, correct = true) => ({
  taskId,
  correct,
  proposals: [{ rule, keywords: ['unit'] }],
});

test('an unscored task yields a candidate, which only a scored task can move, and only once', () =>
  withLibrary(async (library) => {
    const rule = 'Convert the units before comparing.';
    const applied = [keyOf(rule)];
    await library.learn(proposing(rule, 'a', null));
    const candidate = await library.find(rule);
    assert.equal([statusOf(candidate), candidate.source_task_id], ['candidate', 'a']);

    await library.learn({ taskId: 'b', correct: null, applied });
    assert.equal(await library.find(rule), candidate);

    await library.learn({ taskId: 'c', applied });
    const once = await library.find(rule);
    assert.equal([statusOf(once), once.times_applied, once.confidence], ['active', 1, 0.6]);
    await library.learn({ taskId: 'c', applied }, { taskId: 'c', applied, cohort: 'other model' });
    assert.equal(await library.find(rule), once);
  }));

test('the library stays bounded, keeps what has proved itself, and takes no near-duplicate', () =>
  withLibrary(async (library) => {
    const [proven, retired] = [
      '先换算单位再比较大小。',
      'Guess the answer without using any tool.',
    ];
    await library.import([{ rule: retired, confidence: 0.2, times_applied: 5 }]);
    await library.learn(proposing(proven, 'a'));
    await library.learn({ taskId: 'b', applied: [keyOf(proven)] });
    await library.learn(
      proposing('Always guess answers, without using any tools!', 'c'),
      proposing('请先换算单位再比较大小', 'd'),
    );
    assert.is((await library.own()).length, 2);

    const many = Array.from({ length: 320 }, (_, n) => proposing(`x${n} y${n} z${n}`, `t${n}`));
    await library.learn(...many);
    assert.is((await library.own()).length, 301);
    assert.ok(await library.find(proven));
    assert.ok(await library.find('x319 y319 z319'));
    assert.is(statusOf(await library.find(retired)), 'retired');
  }));

test('an import loses no record and no rule, and past the limit changes nothing', () =>
  withLibrary(async (library) => {
    const rule = 'Read the footnotes.';
    await library.import([{ id: 'mine', rule }]);
    const exported = await library.own();
    await library.learn({ taskId: 'a', applied: [keyOf(rule)] });
    const used = await library.find(rule);

    const reply = await library.import([
      ...exported,
      { rule: 'READ the footnotes.' },
      { id: 'mine', rule: 'Another rule.' },
    ]);
    assert.equal(reply, { kind: 'imported', added: 1, updated: 0, unchanged: 2 });
    assert.equal(await library.find(rule), used);
    assert.is.not((await library.find('Another rule.')).id, 'mine');

    await library.import([{ rule, retired_at: '2026-01-01T00:00:00.000Z' }]);
    assert.is(statusOf(await library.find(rule)), 'retired');

    const tooMany = Array.from({ length: 2000 }, (_, n) => ({ rule: `Rule ${n}` }));
    assert.match((await library.import(tooMany)).cause, 'the limit is 2000');
    assert.is((await library.own()).length, 2);
  }));

test('a rule is withheld from every task that taught it, in another library too', async () => {
  const rule = 'Convert the units before comparing.';
  const withheld = (library, ...ids) => Promise.all(ids.map((id) => library.withheldFrom(id)));
  let exported;
  await withLibrary(async (library) => {
    await library.learn(proposing(rule, 'first'), {
      ...proposing('Before comparing, convert units!', 'alike'),
      question: hashOfQuestion('How far?'),
    });
    const proposals = [{ rule, keywords: ['unit'], isRepeat: true }];
    await library.learn({ taskId: 'helped', applied: [keyOf(rule)], proposals });
    assert.equal(await withheld(library, 'first', 'alike', 'helped'), [1, 1, 0]);
    assert.is(await library.withheldFrom('renamed', 'how FAR'), 1);
    exported = await library.own();
  });
  await withLibrary(async (library) => {
    await library.learn(proposing(rule, 'here'));
    await library.import(exported);
    await library.import([{ rule, source_task_id: null, other_sources: [] }]);
    assert.equal(await withheld(library, 'here', 'first', 'alike', 'helped'), [1, 1, 1, 0]);
  });
});

test.run();
