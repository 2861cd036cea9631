import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { z } from 'zod';
import { withFilePath } from '../../../dist/agent/tools/project/arguments.js';
import { Toolbox } from '../../../dist/agent/tools/toolbox.js';
import { failureOf } from '../../runtime/support/rig.js';

const input = z.object({
  text: z.string(),
  count: z.int().default(1),
  loud: z.boolean().optional(),
});

function call(run, args = { text: 'a' }) {
  const toolbox = new Toolbox([
    { name: 'echo', description: 'Echoes.', effect: 'read', input, run },
  ]);
  return toolbox.run('echo', args, { signal: new AbortController().signal });
}

test('arguments of the wrong type are fixed where their meaning is plain', async () => {
  const echo = async (args) => JSON.parse((await call(JSON.stringify, args)).text);

  assert.equal(await echo({ text: 5, count: '3', loud: 'True' }), {
    text: '5',
    count: 3,
    loud: true,
  });
  assert.equal(await echo({ text: 'a', count: null, loud: null }), { text: 'a', count: 1 });
  assert.match(
    (await call(JSON.stringify, { text: 'a', count: 'many' })).text,
    /Wrong arguments.*count/s,
  );
});

test('an argument that a tool does not know is named, at any depth, but a second name is not', async () => {
  const edits = z.object({ path: z.string(), edits: z.array(z.object({ old: z.string() })) });
  const served = { input: z.looseObject({}), parameters: { properties: { path: {} } } };
  const toolbox = new Toolbox([
    { name: 'edit', input: withFilePath(edits), run: () => 'Done.' },
    { name: 'served', ...served, run: () => 'Done.' },
    { name: 'open', input: z.looseObject({}), run: () => 'Done.' },
  ]);
  const run = async (name, args) => (await toolbox.run(name, args, { signal: {} })).text;

  assert.is(await run('edit', { file_path: 'a', edits: [] }), 'Done.');
  assert.is(
    await run('edit', { path: 'a', edits: [{ old: 'b', all: true }], constructor: 1 }),
    '[Unknown arguments: "edits.0.all", "constructor". edit takes path, edits.]\nDone.',
  );
  assert.match(await run('edit', { name: 'a' }), /^Error: Wrong[^]*Unknown argument: "name"/);
  assert.match(await run('served', { path: 'a', depth: 2 }), 'Unknown argument: "depth"');
  assert.is(await run('open', { any: 1 }), 'Done.');
});

test('a long error goes back to the model cut short', async () => {
  const { text, outcome } = await call(() => Promise.reject(new Error('x'.repeat(5000))));

  assert.is(outcome, 'error');
  assert.ok(text.length < 1100);
});

test("a full disk is not the model's mistake, and is not shown to it", async () => {
  const full = Object.assign(new Error('no space'), { code: 'ENOSPC' });

  assert.is(await failureOf(call(() => Promise.reject(full))), full);
});

test.run();
