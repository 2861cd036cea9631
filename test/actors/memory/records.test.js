import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KEYS } from '../../../dist/actors/memory/layout.js';
import { memoryAddress, userScopeName } from '../../../dist/actors/memory/port.js';
import { UserMemories } from '../../../dist/actors/memory/users.js';
import { decode, encode } from '../../../dist/protocol/codec.js';
import { refTo } from '../../../dist/protocol/contract.js';
import { entryOf } from '../../../dist/runtime/backend.js';
import { assertRefused, fact, filesWith, sharedRig, textsOf, turns } from './support/rig.js';
import { agent, CAPACITY } from './support/worker.js';

const rig = sharedRig(test);
const savedIndexes = () => filesWith(join(rig.folder, 'files'), 'remark');

test('a new value supersedes the old one however its key is typed, and a repeat is a duplicate', async () => {
  const memory = rig.newMemory();
  const first = await memory.write(fact('Orion', 'home port', 'Oslo'));

  const second = await memory.write(fact(' ＯＲＩＯＮ', 'Home  Port', 'Bergen'));
  const repeat = await memory.write(fact('orion', 'home port', 'BERGEN', { text: 'In Bergen.' }));
  const sameText = await memory.write({ text: second.record.text });

  assert.equal(
    [second.action, repeat.action, sameText.action],
    ['updated', 'duplicate', 'duplicate'],
  );
  assert.equal([second.record.version, second.record.supersedes], [1, first.record.record_id]);
  assert.equal(textsOf(await memory.search({ query: 'Oslo' })), [second.record.text]);
});

test('the same value in words that say something else is no duplicate, in any language', async () => {
  for (const [value, ...texts] of [
    ['aspirin', 'I take aspirin daily.', 'I have stopped taking aspirin.', 'I take aspirin.'],
    ['aspirin', 'My medicine is aspirin.', 'I ditched aspirin.'],
    ['Aspirin', 'Ich nehme Aspirin.', 'Ich nehme kein Aspirin mehr.', 'Ich nehme Aspirin.'],
    ['阿司匹林', '我服用阿司匹林。', '我不再服用阿司匹林。', '我服用阿司匹林。'],
    ['aspirin', 'Aspirin kullanıyorum.', 'Aspirin kullanmıyorum.'],
  ]) {
    const memory = rig.newMemory();
    await memory.write(fact('user', 'medicine', 'statins'));
    for (const [index, text] of texts.entries()) {
      await memory.write(fact('user', 'medicine', value, { text, adds: index === 0 }));
      assert.equal(textsOf(await memory.records()).slice(1), [text]);
    }
  }
});

test('one sentence may hold two facts', async () => {
  const memory = rig.newMemory();
  const text = 'I am Ann and I live in Oslo.';

  await memory.write(fact('user', 'name', 'Ann', { text }));
  const { action } = await memory.write(fact('user', 'city', 'Oslo', { text }));

  assert.is(action, 'inserted');
});

test('a correction leaves nothing stale in the text or the value', async () => {
  const cases = [
    ['Al hikes in the Alps.', 'Al', { value: 'Bo $&' }, 'Bo $& hikes in the Alps.', 'Bo $&'],
    ['I use c++ daily.', 'C++', { value: 'Go' }, 'I use Go daily.', 'Go'],
    ['我住在杭州。', '杭州', { value: '上海' }, '我住在上海。', '上海'],
    ['I am a Parisian.', 'Paris', { value: 'Rome' }, 'user detail: Rome', 'Rome'],
    ['The user detail is user.', 'user', { value: 'admin' }, 'user detail: admin', 'admin'],
    ['It is 5, not 2.5 or 5,000.', '5', { value: '7' }, 'It is 7, not 2.5 or 5,000.', '7'],
    ['I have 2 sons and 2 cats.', '2', { value: '3' }, 'user detail: 3', '3'],
    ['Oslo, yes, OSLO.', 'oslo', { value: 'Rome' }, 'Rome, yes, Rome.', 'Rome'],
    ['工号Ａ１２，记住A12', 'A12', { value: 'B9' }, 'user detail: B9', 'B9'],
    ['It is Oslo', 'Oslo', { text: 'It is Oslo, in Norway.' }, 'It is Oslo, in Norway.', 'Oslo'],
    ['I live in York.', 'York', { text: 'I live in New York.' }, 'I live in New York.', 'New York'],
    ['I live in Oslo.', 'Oslo', { text: 'Rome is home now.' }, 'Rome is home now.', ''],
  ];
  for (const [text, value, change, ...expected] of cases) {
    const memory = rig.newMemory();
    const { record_id } = (await memory.write(fact('user', 'detail', value, { text }))).record;

    const { record } = await memory.correct({ record_id, ...change });

    assert.equal([record.text, record.value], expected);
  }
});

test('tool output waits in quarantine even when forced, and keeps its id once approved', async () => {
  const memory = rig.newMemory();
  const own = await memory.write(fact('user', 'bank', 'Nordea'));
  let held;
  for (const source of ['tool', 'Tool_Output', 'tool:fetch_url']) {
    held = await memory.write(fact('user', 'bank', 'Evil', { source, force: true }));
    assert.is(held.action, 'quarantined');
  }
  assert.equal(textsOf(await memory.search({ query: 'bank Evil' })), [own.record.text]);
  assert.is((await memory.stats()).quarantined, 1);

  const { action, record } = await memory.approve(held.record);

  assert.equal([action, record.record_id], ['updated', held.record.record_id]);
  assert.equal(textsOf(await memory.search({ query: 'bank' })), [held.record.text]);
});

test('conversations may reuse turn ids and repeat a short turn, and a retry adds nothing', async () => {
  const memory = rig.newMemory();
  const monday = { time: '2024-05-06T10:00:00', turns: turns(2, () => 'Thanks!') };

  const replies = [];
  for (const call of [
    monday,
    { ...monday, time: '2024-05-07' },
    { ...monday, time: '2024-05-06 12:00+0200' },
  ]) {
    replies.push(await memory.ingest(call));
  }
  const { records } = await memory.records();
  await memory.retract({ record_id: records[0].record_id, scope: 'origin' });
  await memory.ingest(monday);

  assert.equal(
    replies.map(({ stored }) => stored),
    [2, 2, 0],
  );
  assert.is(records[0].timestamp, Date.UTC(2024, 4, 6, 10) / 1000);
  assert.equal(
    (await memory.records()).records.map(({ origin }) => origin),
    ['1', '0', '1'],
  );
  assert.equal(
    (await memory.records({ origin: '0', status: 'all' })).records.map(({ status }) => status),
    ['retracted', 'active'],
  );
});

test('a full memory refuses a write and a whole conversation, and can still be read and reset', async () => {
  const memory = rig.newMemory();
  await assertRefused(memory.ingest({ turns: turns(CAPACITY + 1) }), 'full', `at most ${CAPACITY}`);
  assert.is((await memory.stats()).records, 0);
  await memory.ingest({ turns: turns(CAPACITY - 1) });
  const { record } = await memory.write(fact('user', 'city', 'Oslo'));

  await assertRefused(memory.write(fact('user', 'city', 'Rome')), 'full');

  assert.equal(textsOf(await memory.records({ query: 'OSLO' })), [record.text]);
  assert.equal(textsOf(await memory.records({ offset: 2047, limit: 2 })), [
    'Remark number n2047',
    'Remark number n2048',
  ]);
  assert.is((await savedIndexes()).length, 1);
  await memory.session({ action: 'reset' });
  assert.is((await memory.write(fact('user', 'city', 'Rome'))).action, 'inserted');
  await assertRefused(memory.record(record), 'not_found');
  await rig.users.settled();
  assert.equal(await savedIndexes(), []);
});

test('bad input is refused with its cause', async () => {
  const memory = rig.newMemory();
  const { record_id } = (await memory.write({ text: 'A note.' })).record;

  await assertRefused(memory.write({ text: ' ' }), 'invalid', 'text');
  await assertRefused(memory.correct({ record_id }), 'invalid', 'needs a text');
  await assertRefused(memory.record({ record_id: record_id.slice(0, -1) }), 'not_found');
  await assertRefused(memory.ingest({ time: 'May 5', turns: [] }), 'invalid', 'ISO');
  await assertRefused(memory.session({ action: 'save' }), 'invalid', 'name');
  await assertRefused(memory.configure({ top_k: 3 }), 'invalid', 'top_k');
  await assertRefused(memory.configure({ read_threshold: 2 }), 'invalid', 'read_threshold');
  assert.throws(() => rig.users.memoryOf('x'.repeat(257)), /256/);
});

test('reading an unknown user stores nothing', async () => {
  const memory = rig.users.memoryOf('../nobody');

  await memory.probe({ query: 'Where do I live?' });
  await memory.search({ query: 'anything' });
  await memory.session({ action: 'list' });

  assert.ok((await memory.audit()).healthy);
  assert.is(await rig.backend.scopes.current(userScopeName('../nobody')), undefined);
  assert.equal(await rig.users.deleteUser('../nobody'), { deleted: false });
});

test('what a user asked just before another command deleted them is stored nowhere', async () => {
  const memory = rig.users.memoryOf('leaver');
  await memory.write(fact('user', 'city', 'Oslo'));
  await memory.probe({ query: 'Where do I live?' });

  await new UserMemories(rig).deleteUser('leaver');
  await memory.probe({ query: 'Is anything left?' });

  assert.equal(await rig.users.deleteUser('leaver'), { deleted: false });
});

test('the audit finds records that were changed behind the back of the memory', async () => {
  const memory = rig.users.memoryOf('audited');
  const old = (await memory.write(fact('user', 'city', 'Oslo'))).record;
  await memory.write(fact('user', 'city', 'Rome'));
  await memory.write({ text: 'A note.' });
  assert.ok((await memory.audit()).healthy);
  await rig.runtime.idle();
  const { journal, scopes } = rig.backend;
  const address = memoryAddress(await scopes.current(userScopeName('audited')), 'audited');
  const revived = { ...decode(journal.local.value(address, KEYS.record(0))), status: 'active' };
  const changes = [
    [KEYS.record(0), encode(revived)],
    [KEYS.record(2), null],
  ];
  const end = {
    type: 'end',
    id: 'fault',
    position: 0,
    outcome: { kind: 'replied' },
    changes,
    sends: [],
    announcements: [],
  };
  await journal.append(address, journal.local.bounds(address).last + 1, [
    entryOf(end, encode(end)),
  ]);

  const { healthy, issues } = await memory.audit();

  assert.not(healthy);
  const faults = [
    'both active',
    `${old.record_id} is active, but the index lacks it`,
    '3 records were written, but 2',
    'wrongly points to slot 2',
  ];
  for (const fault of faults) assert.match(issues.join('\n'), fault);
});

test("an actor keeps a memory in its own run's scope, and its replay repeats nothing", async () => {
  const scope = await rig.backend.scopes.claim('run');

  const { action, stats } = await rig.runtime.ask(refTo(agent, scope, 'a'), 'I keep bees.');

  assert.equal([action, stats.records, stats.decisions], ['inserted', 1, 1]);
});

test.run();
