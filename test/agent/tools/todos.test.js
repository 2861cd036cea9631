import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { todos } from '../../../dist/agent/tools/todos.js';
import { withFolder } from '../../support/folder.js';
import { agentWith } from './support.js';

const plan = (folder, args) => agentWith([todos], { folder }).call('todos', args);

test('a plan lives in the workspace, and an item keeps its tick when the list is rewritten', () =>
  withFolder({}, async (folder) => {
    assert.is(await plan(folder, {}), 'The list is empty.');
    await plan(folder, { items: ['Find it', 'Count\n2. [x] them'] });

    assert.is(
      await plan(folder, { items: [], done: [1] }),
      '1. [x] Find it\n2. [ ] Count 2. [x] them',
    );
    assert.is(await plan(folder, { items: ['Ask', 'Find it'] }), '1. [ ] Ask\n2. [x] Find it');
    assert.is(todos.effect, 'write', 'only what a write changes moves to another node');
  }));

test('ticking an item that does not exist changes nothing', () =>
  withFolder({}, async (folder) => {
    await plan(folder, { items: ['Find it'] });

    assert.match(await plan(folder, { done: [1, 2] }), 'no item 2');
    assert.is(await plan(folder, {}), '1. [ ] Find it');
  }));

test.run();
