// A failure here means that users would lose data. Fix the code, and never the kept store.
import { readdirSync, readFileSync } from 'node:fs';
import { endianness } from 'node:os';
import { unzipSync } from 'fflate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Assistant } from '../../../dist/app/services/assistant/assistant.js';
import { Conversations } from '../../../dist/app/services/assistant/conversations.js';
import { writeReport } from '../../../dist/app/services/gaia/report.js';
import { Goals, openGoalHost } from '../../../dist/app/services/goals/goals.js';
import { readLibrary } from '../../../dist/app/services/heuristics/library.js';
import { openMemories } from '../../../dist/app/services/memory/open.js';
import { writeScenarioReport } from '../../../dist/app/services/nm2/report.js';
import { Runs } from '../../../dist/app/services/runs/runs.js';
import { Organiser } from '../../../dist/app/services/schedules/organiser.js';
import { Home } from '../../../dist/app/settings/environment.js';
import { QUERIES } from '../../../dist/protocol/organiser/messages.js';
import { testWithNats, withNats } from '../../support/nats.js';
import { testIf } from '../../support/shared.js';
import { learning } from '../cli/chat/support.js';
import { Cluster } from '../support/cluster.js';
import { says } from '../support/model.js';
import { withProject } from '../support/project.js';
import { NATS_SUFFIX, noteTaker, QUESTIONS, RULE, RUN_FLAGS, STORES } from './story.js';

const BEFORE_THE_ASSISTANT = '0.1.0-aee6aff.zip';

// An LMDB file records its page size, but has the word size and byte order of its writer.
const isAlike = process.arch.endsWith('64') && endianness() === 'LE';
const testIfAlike = testIf(test, isAlike, 'the kept stores are 64-bit and little-endian');

const pluck = (list, key) => list.map((item) => item[key]);

async function unpack(name, project, folder) {
  const files = unzipSync(readFileSync(new URL(name, STORES)));
  for (const path of Object.keys(files)) await project.write(`${folder}/${path}`, files[path]);
}

async function checkReports(runs, project) {
  assert.is((await writeReport(runs, 'finished')).correct, 2);
  assert.match(await project.read('home/runs/finished/tasks/t1.json'), 'It is 42.');
  const { tasks } = await writeReport(runs, 'unfinished');
  assert.equal(pluck(tasks, 'status'), ['answered', 'pending']);
  const { on, off } = (await writeScenarioReport(runs, 'scenario')).arms;
  assert.equal([on.passed, off.trials, off.passed], [1, 1, 0]);
  assert.ok(pluck(await readLibrary(runs.backend), 'rule').includes(RULE.rule));
}

async function checkResume(model, resume) {
  model.decide = noteTaker;
  assert.is((await resume()).correct, 2);
  assert.equal(pluck(model.requests, 'turn'), [1, 2], 'no stored turn is paid for again');
}

async function checkGoal(host) {
  const goals = new Goals(host, { by: 'user' });
  await goals.send('tidy', 'addTodo', { text: 'Add an index' });
  assert.match(JSON.stringify(await goals.status('tidy')), /Tidy the docs.*the links.*an index/);
}

async function checkMemories(project, options) {
  const memories = await openMemories(project.env, options);
  try {
    const memory = memories.memoryOf('ada');
    const { records } = await memory.search({ query: 'Which city do I live in?' });
    assert.equal(pluck(records, 'value'), ['Bergen']);
    for (const status of ['superseded', 'retracted']) {
      assert.is((await memory.records({ status })).records.length, 1, status);
    }
    const move = { entity: 'user', attribute: 'city', value: 'Bodø', text: 'I live in Bodø.' };
    assert.is((await memory.write(move)).record.version, 2);
  } finally {
    await memories.close();
  }
}

async function checkAssistant({ env: environment }, model) {
  const file = { path: 'lilith.yml', config: {} };
  const assistant = await Assistant.open({ environment, home: new Home(environment), file });
  try {
    const organiser = await Organiser.of(assistant, 'default');
    assert.equal(pluck(await organiser.read(QUERIES.tasks, ['pending']), 'subject'), ['Buy milk']);
    const { triggers } = await organiser.read(QUERIES.agenda, null);
    assert.equal(pluck(triggers, 'text'), ['Water the fern']);
    await checkGoal(assistant);

    const { approvals } = assistant;
    const [[standing], [pending]] = [await approvals.standing(), await approvals.pending()];
    assert.match(`${standing.action}; ${pending.action}`, /echo hello.*echo wave/);
    assert.is(await approvals.answer(pending.id, 'deny'), 'denied');
    const conversations = new Conversations(assistant);
    const conversation = await conversations.resume((await conversations.list())[0].id);
    model.decide = learning(({ messages }) => says(JSON.stringify(messages)));
    const { reply } = await conversation.answer(new AbortController().signal);
    assert.match(reply, /Note the milk.*Wave to me.*echo wave.*"role":"tool"/);
    assert.equal(pluck(await conversation.latestTurns(5), 'ending'), Array(3).fill('answered'));
  } finally {
    await assistant.close();
  }
}

const clusters = readdirSync(STORES).filter((name) => name.endsWith(NATS_SUFFIX));
const homes = readdirSync(STORES).filter((name) => !clusters.includes(name));

for (const name of homes) {
  testIfAlike(`the store of ${name} opens whole, and its unfinished work goes on`, () =>
    withProject(QUESTIONS, async (project, model) => {
      await unpack(name, project, 'home');

      await Runs.use(new Home(project.env), (runs) => checkReports(runs, project));
      await checkResume(model, () => project.report(RUN_FLAGS, { id: 'unfinished' }));
      await checkMemories(project);
      if (name !== BEFORE_THE_ASSISTANT) await checkAssistant(project, model);
    }),
  );
}

for (const name of clusters) {
  testWithNats(test)(`the streams of ${name} open whole, and a new node finishes their work`, () =>
    withProject(QUESTIONS, async (project, model) => {
      await unpack(name, project, 'nats');

      await withNats({ folder: project.path('nats') }, async ({ url }) => {
        const cluster = new Cluster(project, url);
        const host = await openGoalHost(project.env, { nats: url });
        try {
          await checkReports(new Runs(new Home(project.env), host.backend), project);
          await checkGoal(host);
          await checkMemories(project, { nats: url });
          await cluster.listen();
          await checkResume(model, () => {
            cluster.launch();
            return cluster.outcome();
          });
        } finally {
          await Promise.all([host.close(), cluster.close()]);
        }
      });
    }),
  );
}

test.run();
