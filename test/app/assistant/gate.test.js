import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { calls, says } from '../support/model.js';
import { agent, sharedAssistant } from './support.js';

const rig = sharedAssistant(test);

const BOSS = agent('boss', { delegates: [{ tool: 'call_w', skill: 'writer', description: 'W' }] });
const WRITER = agent('writer', { tools: ['write_file'] });

/** The boss delegates, the writer writes, and each passes on what it was told. */
function writeTo(path) {
  rig().model.decide = ({ messages, results }) => {
    if (results.length > 0) return says(results.at(-1));
    const isBoss = messages[0].content === 'boss';
    return calls(isBoss ? ['call_w', { task: 'Write.' }] : ['write_file', { path, content: 'x' }]);
  };
}

test('a sub-agent writes in the folder without asking', async () => {
  writeTo('notes/a.txt');
  const job = await rig().job([BOSS, WRITER]);

  assert.match((await job.run()).text, 'Wrote');
  assert.is(await job.read('notes/a.txt'), 'x');
});

test("a sub-agent's write outside the folder waits, across a restart, and is then made", async () => {
  writeTo('../outside.txt');
  const job = await rig().job([BOSS, WRITER]);
  const putAside = job.run().catch((error) => error);
  const asked = await rig().nextApproval();
  await rig().assistant.close();
  assert.is((await putAside).name, 'Suspended');
  assert.not.ok(existsSync(rig().project.path('outside.txt')));

  await rig().open();
  const resumed = job.run();
  assert.equal(await rig().assistant.approvals.pending(), [asked]);
  await rig().assistant.approvals.answer(asked.id, 'once');

  assert.match((await resumed).text, 'Wrote');
  assert.is(await job.read('../outside.txt'), 'x');
});

test('with nobody to ask, a write outside the write scope is denied', async () => {
  writeTo('docs/a.txt');
  const job = await rig().job([BOSS, WRITER], { writeScope: ['src/'], unapproved: 'deny' });

  assert.match((await job.run()).text, /^Refused: .*needs approval/);
  assert.not.ok(existsSync(`${job.folder}/docs`));
});

test('cancelling a job withdraws its question', async () => {
  writeTo('.git/hooks/pre-commit');
  const cancel = new AbortController();
  const job = await rig().job([BOSS, WRITER], { signal: cancel.signal });
  const ended = job.run().catch((error) => error);
  const { id } = await rig().nextApproval();

  cancel.abort();

  assert.is((await ended).name, 'AskFailed');
  assert.is(await rig().assistant.approvals.answer(id, 'once'), 'withdrawn');
  assert.not.ok(existsSync(`${job.folder}/.git`));
});

test.run();
