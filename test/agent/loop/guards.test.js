import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { LoopGuards } from '../../../dist/agent/loop/guards.js';

const read = (path, outcome) => ({
  name: 'read_file',
  args: { path },
  changesFiles: false,
  outcome,
});
const python = (code, outcome) => ({
  name: 'run_python',
  args: { code },
  changesFiles: true,
  outcome,
});
const write = (content) => ({
  name: 'write_file',
  args: { path: 'a', content },
  changesFiles: true,
});
const search = (query, outcome) => ({
  name: 'web_search',
  args: { query },
  changesFiles: false,
  outcome,
});

/** Why each call is refused, in a word, or `ran`. */
function verdicts(calls, isStillInView = () => true) {
  const guards = new LoopGuards(isStillInView);
  return calls.map(({ outcome = 'ok', ...rest }, index) => {
    const call = { ...rest, id: `call-${index}` };
    const [refusal] = guards.admit([call]);
    guards.learn(call, { outcome: refusal ? 'refused' : outcome });
    return refusal ? /identical/.exec(refusal)[0] : 'ran';
  });
}

test('an identical call is refused, whatever the order of its arguments', () => {
  const withArgs = (args) => ({ ...read(), args });
  const calls = [withArgs({ path: 'a', limit: 1 }), read('b'), withArgs({ limit: 1, path: 'a' })];

  assert.equal(verdicts(calls), ['ran', 'ran', 'identical']);
  assert.equal(verdicts([python('test()'), python('test()')]), ['ran', 'identical']);
});

test('reading a file or running a test again after a change is no loop', () => {
  const failing = python('test()', 'program-failed');
  const calls = [
    read('a'),
    failing,
    write('1'),
    read('a'),
    failing,
    write('2'),
    failing,
    write('3'),
    failing,
  ];

  assert.equal(new Set(verdicts(calls)), new Set(['ran']));
});

test('a repeated read runs if its reply also asks for something new, but only once', () => {
  const guards = new LoopGuards(() => true);
  guards.admit([{ ...read('a'), id: 'first' }]);

  const refusals = guards.admit(['a', 'b', 'a'].map((path, id) => ({ ...read(path), id })));

  assert.equal(refusals.map(Boolean), [false, false, true]);
});

test('a call whose result has left the view may be made again', () => {
  assert.equal(
    verdicts([read('a'), read('a')], () => false),
    ['ran', 'ran'],
  );
});

test('a search is a repeat only if just its case or spacing differs', () => {
  const queries = [
    ...['Dunmarrow population 2010', 'Averill population 2010', 'Dunmarrow population 2011'],
    ...[
      '"Dunmarrow population" 2010',
      '北京大学历史',
      '北京大学的历史',
      'cats or dogs',
      'cats OR dogs',
    ],
  ];
  const secondPage = { ...search(), args: { query: queries[0], page: 2 } };

  const seen = verdicts([
    ...queries.map((query) => search(query)),
    secondPage,
    search(' dunmarrow  Population 2010'),
  ]);

  assert.equal(seen, [...queries.map(() => 'ran'), 'ran', 'identical']);
});

test('a search that failed may be tried again', () => {
  assert.equal(verdicts([search('canal', 'error'), search('canal')]), ['ran', 'ran']);
});

test('errors block no other call, and the same failing call gets three tries', () => {
  const errors = ['a', 'b', 'c', 'a', 'a'].map((path) => read(path, 'error'));

  assert.equal(verdicts([...errors, read('d'), read('a')]).slice(4), ['ran', 'ran', 'identical']);
});

test("a bug in the model's own code is no error of the tool", () => {
  const attempts = ['a', 'b', 'c', 'd'].map((code) => python(code, 'program-failed'));

  assert.is(verdicts(attempts).at(-1), 'ran');
});

test.run();
