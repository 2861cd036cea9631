import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { DUMMY_TASK_ID } from '../../../../dist/benchmarks/gaia/data/dataset.js';
import { parseLevels, selectTasks } from '../../../../dist/benchmarks/gaia/data/selection.js';
import { failure } from './support.js';

function tasksOf(...counts) {
  return counts.flatMap((length, index) =>
    Array.from({ length }, (_, n) => ({ id: `${index + 1}-${n}`, level: index + 1, where: 'm:1' })),
  );
}

const idsOf = (tasks) => tasks.map((task) => task.id);
const countsOf = (tasks) =>
  [1, 2, 3].map((level) => tasks.filter((task) => task.level === level).length);
const VALIDATION = tasksOf(53, 86, 26);

test('levels are read as people type them', async () => {
  assert.equal(parseLevels(' 3, 1 ,1,'), [1, 3]);
  assert.equal(parseLevels('1 2'), [1, 2]);
  assert.equal(parseLevels(' ALL '), [1, 2, 3]);
  for (const text of ['', ',', '4', '12', '1,x', '1.5', '-1']) {
    assert.match(await failure(() => parseLevels(text)), '--level takes');
  }
});

test('every prefix holds each level to within one task of its share', () => {
  const count = fc.integer({ min: 0, max: 60 });
  const property = fc.property(fc.integer({ min: 1, max: 60 }), count, count, (...counts) => {
    const order = selectTasks(tasksOf(...counts), {});
    assert.equal(countsOf(order), counts);
    for (let length = 1; length <= order.length; length++) {
      countsOf(order.slice(0, length)).forEach((seen, index) => {
        assert.ok(Math.abs(seen - (length * counts[index]) / order.length) < 1);
      });
    }
  });
  fc.assert(property, { seed: 1 });
});

test("the order does not depend on the file's, and a limit takes a prefix of it", () => {
  const order = idsOf(selectTasks(VALIDATION, {}));
  const shuffled = fc.shuffledSubarray(VALIDATION, { minLength: VALIDATION.length });
  const property = fc.property(shuffled, fc.integer({ min: 1, max: 200 }), (tasks, limit) => {
    assert.equal(idsOf(selectTasks(tasks, { limit })), order.slice(0, limit));
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test('the golden set is a stratified 20 that stays the same between releases', () => {
  const golden = selectTasks(VALIDATION, { golden: true });
  assert.equal(countsOf(golden), [6, 11, 3]);
  assert.is(idsOf(golden.slice(0, 5)).join(), '2-82,1-24,2-42,3-5,1-28');
  assert.equal(countsOf(selectTasks(VALIDATION, { golden: true, levels: [3] })), [0, 0, 20]);
});

test('levels and ids narrow the selection', () => {
  assert.equal(countsOf(selectTasks(VALIDATION, { levels: [1, 3] })), [53, 0, 26]);
  const chosen = selectTasks(VALIDATION, { taskIds: ['3-1', '1-4', '3-1'] });
  assert.equal(idsOf(chosen), ['1-4', '3-1']);
});

test("the dummy row is selected, but never in a real question's place", () => {
  const tasks = [{ id: DUMMY_TASK_ID, level: 3 }, ...tasksOf(2, 2)];
  assert.is(selectTasks(tasks, {}).at(-1).id, DUMMY_TASK_ID);
  assert.equal(countsOf(selectTasks(tasks, { golden: true })), [2, 2, 0]);
});

test('a selection that cannot be met says why', async () => {
  const refusal = (selection) => failure(() => selectTasks(tasksOf(2, 2), selection));
  assert.match(await refusal({ taskIds: ['1-0', 'x', 'y'] }), 'no task "x" or "y"');
  assert.match(await refusal({ levels: [3] }), 'no tasks of level 3. Its levels are: 1, 2');
  assert.match(await refusal({ levels: [1], taskIds: ['2-0'] }), 'is level 2');
  assert.match(await refusal({ limit: 0 }), '--limit');
  assert.match(await refusal({ golden: true, taskIds: ['1-0'] }), 'only one');
});

test.run();
