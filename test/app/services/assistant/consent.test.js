import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { eraseUser } from '../../../../dist/app/services/memory/erase.js';
import { describeRequest } from '../../../../dist/app/services/assistant/approval-text.js';
import { Goals } from '../../../../dist/app/services/goals/goals.js';
import { runGoal } from '../../../../dist/app/services/goals/run.js';
import { AssistantRegistry, jobNameOf } from '../../../../dist/app/services/skills/registry.js';
import { refTo } from '../../../../dist/protocol/contract.js';
import { letterFromOutside } from '../../../../dist/protocol/envelope.js';
import { skillContract } from '../../../../dist/protocol/skills.js';
import { isAlive } from '../../../../dist/runtime/store/process-identity.js';
import { compactStore } from '../../../../dist/runtime/embedded/compaction.js';
import { until } from '../../../support/until.js';
import { asUserIn, loadHere } from '../agents/support.js';
import { worker } from '../goals/support.js';
import { calls, says, turns } from '../../support/model.js';
import { agent, catalogueOf, sharedAssistant } from './support.js';

const rig = sharedAssistant(test);
const approvals = () => rig().assistant.approvals;
const newFolder = async (files) => (await rig().job([], { files })).folder;
const refusal = (promise) => promise.then(assert.unreachable, (error) => error);

const BOSS = agent('boss', { delegates: [{ tool: 'call_w', skill: 'writer', description: 'W' }] });
const WRITER = agent('writer', { tools: ['write_file'] });

/** The boss delegates, the writer writes, and each passes on what it was told. */
function writeTo(path) {
  rig().model.decide = ({ messages, results }) => {
    if (results.length > 0) return says(results.at(-1));
    const isBoss = messages[0].content.startsWith('boss');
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

test('an agent cannot rewrite the file that it was loaded from, whatever its name', async () => {
  const head = 'type: react\nsystemPrompt: Work.\n';
  const { folder } = await rig().job([], {
    files: {
      'work/team.yml': `${head}subAgents: { w: { config: w.yml } }\nmcp: { localTools: [call_w] }`,
      'work/w.yml': `${head}mcp: { localTools: [WriteFile] }`,
    },
  });
  const { catalogue } = await asUserIn(folder, {}, () => loadHere('team.yml'));
  rig().model.decide = ({ messages, results }) => {
    if (results.length > 0) return says(results.at(-1));
    const isWriter = messages.some(({ content }) => content.includes('Rewrite.'));
    const rewrite = ['write_file', { path: 'w.yml', content: 'x' }];
    return calls(isWriter ? rewrite : ['call_w', { task: 'Rewrite.' }]);
  };
  const job = { name: 'own', origin: { kind: 'ask', id: 'own' }, task: 'Go.', unapproved: 'wait' };

  const ended = rig().assistant.run({ ...job, folder: `${folder}/work`, catalogue });
  const { id, reason } = await rig().nextApproval();
  await rig().assistant.approvals.answer(id, 'deny');

  assert.match(reason, "agent's own");
  assert.match((await ended).text, 'denied');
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

const TOOLS = ['write_file', 'edit_file', 'run_shell', 'run_tests', 'profile_update'];
const catalogue = catalogueOf(agent('clerk', { tools: TOOLS }));

function skillOf(user, folder) {
  return new AssistantRegistry({ assistant: rig().assistant, catalogue, folder, user }).get(
    'clerk',
  );
}

/** Has the clerk make these calls, and gives the last result. With no `answer`, nobody is there. */
async function attempt(toolCalls, { folder, user = 'ann', answer, id }) {
  rig().model.decide = turns(...toolCalls.map((call) => calls(call)), says('Done.'));
  const run = skillOf(user, folder).run('Go.', { id, waitForApproval: answer !== undefined });
  if (answer) await approvals().answer((await rig().nextApproval()).id, answer);
  await run;
  return rig().model.results.at(-1);
}

const LONG = 'line\n'.repeat(2000);
const write = (content) => ['write_file', { path: '.env', content }];
const edit = (old_string) => ['edit_file', { path: '.env', old_string, new_string: 'b' }];

test('"always" covers the content, mode and user that were shown, and no other', async () => {
  const folder = await newFolder({ 'a.txt': 'a' });
  const shell = (fields) => ['run_shell', { command: 'true', ...fields }];
  const afterReading = (call) => [['write_file', { path: 'a.txt', content: 'a' }], call];
  const prefer = afterReading(['profile_update', { key: 'tone', value: 'dry' }]);
  const cases = [
    [[write(`${LONG}a`)], [write(`${LONG}b`)]],
    [[edit(`${LONG}a`)], [edit(`${LONG}b`)]],
    [[shell()], [shell({ run_in_background: true })]],
    [prefer, prefer, 'bob'],
  ];
  for (const [shown, other, user] of cases) {
    await attempt(shown, { folder, answer: 'always' });
    assert.not.match(await attempt(shown, { folder }), 'approval');
    assert.match(await attempt(other, { folder, user }), /^Refused: .*approval/);
  }
});

test('a write is shown whole, or refused if it cannot be', async () => {
  const folder = await newFolder();
  await attempt([write(`${LONG}middle\n${LONG}`)], { folder });
  const { request } = rig().activity.findLast(({ kind }) => kind === 'unattended');
  assert.match(describeRequest(request).join('\n'), /middle[^]*"Wider" always allows whatever/);
  assert.match(await attempt([write('x'.repeat(900_001))], { folder }), 'in smaller parts');
});

test('an answer does not cover what has changed by the time its work resumes', async () => {
  const scripts = (test) => JSON.stringify({ scripts: { test } });
  const folder = await newFolder({ 'package.json': scripts('true') });
  rig().model.decide = turns(calls(['run_tests', {}]), says('Done.'));
  const run = () => skillOf('ann', folder).run('Test.', { id: 'tests', waitForApproval: true });
  const putAside = refusal(run());
  const { id } = await rig().nextApproval();
  await rig().assistant.close();
  await putAside;
  await rig().open();
  await approvals().answer(id, 'once');
  writeFileSync(join(folder, 'package.json'), scripts('touch other'));

  const resumed = run();
  const again = await Promise.race([rig().nextApproval(), resumed]);
  assert.match(again.detail ?? 'nothing was asked', 'touch other');
  await approvals().answer(again.id, 'deny');
  await resumed;
});

test('an id is refused for another task, user or folder, and still gives its own answer', async () => {
  const [folder, elsewhere] = [await newFolder(), await newFolder()];
  rig().model.decide = () => says("Ann's salary");
  const run = (user, where, task) => skillOf(user, where).run(task, { id: 'r1' });
  const first = await run('ann', folder, 'Mine?');
  const others = {
    user: ['bob', folder, 'Mine?'],
    folder: ['ann', elsewhere, 'Mine?'],
    task: ['ann', folder, 'Yours?'],
  };

  for (const [difference, other] of Object.entries(others)) {
    const { name, message } = await refusal(run(...other));
    assert.equal([name, /another (\w+)/.exec(message)[1]], ['InputError', difference]);
    assert.not.match(message, /ann|Mine/);
  }
  assert.equal(await run('ann', `${folder}/.`, 'Mine?'), first);
});

test('so is the id of a run that was stored and never began', async () => {
  const { assistant } = rig();
  const folder = await newFolder();
  const scope = await assistant.backend.scopes.claim(jobNameOf('clerk', 'r2'));
  const place = { catalogue, folder, user: 'ann', origin: { kind: 'skill', id: 'r2' } };
  const site = await assistant.contextIn(scope, { ...place, unapproved: 'deny' });
  await assistant.backend.claims.release(scope);
  const call = { site, skill: 'clerk', task: 'Go.' };
  await assistant.backend.delivery.send(
    letterFromOutside('ask', refTo(skillContract, scope, 'job'), call),
  );

  const { message } = await refusal(skillOf('bob', folder).run('Go.', { id: 'r2' }));
  assert.match(message, 'another user');
});

/** All that is in the home, with the store rewritten so that it holds no erased bytes. */
async function contentOfHome() {
  await rig().assistant.close();
  await compactStore(rig().user.home.store);
  const entries = readdirSync(rig().user.home.root, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const content = files.map(({ path, name }) => readFileSync(join(path, name), 'latin1')).join();
  await rig().open();
  return content;
}

test('a later run erases what a run without an id left, unless that still goes on', async () => {
  const folder = await newFolder();
  const { model } = rig();
  const begin = async (task, options) => {
    let answer;
    model.decide = () => new Promise((resolve) => (answer = () => resolve(says('Done.'))));
    const outcome = skillOf('ann', folder).run(task, options);
    await until(() => answer);
    return { outcome, answer };
  };
  const cutOff = [await begin('Left behind.'), await begin('Kept for later.', { id: 'r3' })];
  // A process that is killed erases nothing.
  rig().assistant.backend.erase = () => Promise.resolve();
  const ended = Promise.allSettled(cutOff.map(({ outcome }) => outcome));
  assert.match(await contentOfHome(), 'Left behind.');
  await ended;

  const running = [await begin('First.'), await begin('Second.')];
  for (const { answer } of running) answer();
  for (const { outcome } of running) assert.is((await outcome).answer, 'Done.');

  const content = await contentOfHome();
  assert.ok(content.includes('Kept for later'));
  assert.not.ok(content.includes('Left behind'));
});

test("deleting a user leaves no word of their runs, goals' turns, approvals or background jobs", async () => {
  const { assistant, model } = rig();
  const { home } = rig().user;
  const [folder, older, bobs] = [await newFolder(), await newFolder(), await newFolder()];
  const user = 'default';
  const background = [['run_shell', { command: 'sleep 120 # private', run_in_background: true }]];
  await attempt(background, { folder: older, user, answer: 'once', id: 'older' });
  const jobs = join(home.root, 'jobs');
  const inJobs = (pattern) =>
    readdirSync(jobs, { recursive: true })
      .filter((path) => pattern.test(path))
      .map((path) => join(jobs, path));
  // Version 0.1.0 wrote no such file.
  inJobs(/owner$/).forEach((path) => rmSync(path));
  await attempt(background, { folder: await newFolder(), user, answer: 'once' });
  const keepers = inJobs(/\.json$/).map((path) => JSON.parse(readFileSync(path)).keeper);
  await attempt([write('# private')], { folder, user, answer: 'always', id: 'own' });
  await attempt([write("# bob's")], { folder: bobs, user: 'bob', answer: 'always', id: 'kept' });
  const goals = new Goals(assistant, { by: 'user' });
  const { goal_id: goalId } = await goals.create({ objective: 'Note it', folder });
  await goals.send(goalId, 'addTodo', { text: 'a.txt' });
  model.decide = worker((path) => [['write_file', { path, content: '# private' }]]);
  const work = { goals, goalId, assistant, catalogue, signal: new AbortController().signal };
  await runGoal({ ...work, agentId: 'ada', leaseSeconds: 60, tell() {} });
  assert.ok(existsSync(join(folder, 'a.txt')));

  assert.ok(await eraseUser(home, user));

  assert.equal(keepers.map(isAlive), [false, false]);
  assert.not.ok((await contentOfHome()).includes('# private'));
  assert.is(
    await skillOf('bob', bobs)
      .run('Go.', { id: 'kept' })
      .then(({ answer }) => answer),
    'Done.',
  );
  assert.match(await attempt([write("# bob's")], { folder: bobs, user: 'bob' }), 'Wrote');
  assert.not.ok(await eraseUser(home, user));
});

test.run();
