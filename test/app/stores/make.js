// Writes test/fixtures/stores/<version>.zip and <version>.nats.zip with this checkout's commands.
// For another release: make.js NAME BUILT_CHECKOUT. A store that is already kept stays as it is.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { cp, mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { zipSync } from 'fflate';
import { withNats } from '../../support/nats.js';
import { withServer } from '../../support/server.js';
import { until } from '../../support/until.js';
import { learning } from '../cli/chat/support.js';
import { asBundled, NO_MODEL } from '../services/nm2/support.js';
import { call, TOKEN } from '../server/support.js';
import { calls, fails, says, ScriptedModel } from '../support/model.js';
import { NEVER, Project, signal } from '../support/project.js';
import { NATS_SUFFIX, noteTaker, QUESTIONS, RULE, RUN_FLAGS, STORES } from './story.js';

/** A store names its user's folders and Lilith's own, so both are put where they name nobody. */
const STAGE = '/tmp/lilith-fixture';
const JSON_BODY = { 'content-type': 'application/json' };
const CLERK = `agentId: clerk
type: react
systemPrompt: You are a clerk.
mcp: { localTools: [task_create, run_shell] }
`;
const CHORES = {
  'Note the milk.': calls(['task_create', { subject: 'Buy milk' }]),
  'Greet me.': calls(['run_shell', { command: 'echo hello' }]),
  'Wave to me.': calls(['run_shell', { command: 'echo wave' }]),
};

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const [name = version, checkout = '.'] = process.argv.slice(2);

async function succeed(project, args, options) {
  const { code, stderr, json } = await project.lilith(args, options);
  assert.equal(code, 0, stderr);
  return json;
}

const SCENARIO = ['nm2', 'run', 'conflict_update', '--run-id', 'scenario'];
const isLastCall = ({ question, turn }) => question.includes('Q2') && turn === 1;

async function storeFinishedRun(project, model, where = []) {
  await project.setTasks(QUESTIONS);
  await project.write('rules.json', JSON.stringify([RULE]));
  await succeed(project, ['heuristics', 'import', 'rules.json', ...where]);
  model.decide = noteTaker;
  await project.report([...RUN_FLAGS, ...where], { id: 'finished' });
}

async function storeRuns(project, model) {
  await storeFinishedRun(project, model);
  model.decide = (request) =>
    isLastCall(request) ? fails(401, { message: 'The key has expired.' }) : noteTaker(request);
  assert.equal((await project.run(RUN_FLAGS, { id: 'unfinished' })).code, 1);
  await succeed(project, SCENARIO, { env: NO_MODEL });
}

/** The node is killed in the middle of a task, so its claim and its wake-up are kept too. */
async function storeClusterRuns(project, model, url) {
  const where = ['--nats', url];
  const host = new Project(project.folder, model);
  Object.assign(host, {
    program: `${project.program}-node`,
    env: { ...project.env, NATS_URL: url },
  });
  const env = { LILITH_HOME: project.path('node') };
  const started = [host.start(['--role', 'all', '--lease-seconds', '2'], { env })];
  try {
    await storeFinishedRun(project, model, where);
    model.decide = asBundled;
    await succeed(project, [...SCENARIO, ...where]);
    const reached = signal();
    model.decide = (request) =>
      isLastCall(request) ? (reached.give(), NEVER) : noteTaker(request);
    started.push(project.startRun([...RUN_FLAGS, ...where], { id: 'unfinished' }));
    await reached.given;
  } finally {
    for (const { child } of started) child.kill('SIGKILL');
    await Promise.all(started.map(({ ended }) => ended));
  }
}

async function storeMemories(project, where = []) {
  const server = project.start(['serve', '--port', '0', ...where], {
    env: { LILITH_TOKEN: TOKEN },
  });
  let output = '';
  server.child.stdout.on('data', (piece) => (output += piece));
  const url = await until(() => /^(\S+)\n/.exec(output)?.[1]);
  const post = async (route, body) =>
    (await call(url, `POST /v1/nm2/${route}`, { user: 'ada', ...body }, JSON_BODY)).body.record;
  try {
    const city = { entity: 'user', attribute: 'city' };
    await post('write', { ...city, value: 'Oslo', text: 'I live in Oslo.' });
    await post('write', { ...city, value: 'Bergen', text: 'I live in Bergen.' });
    const { record_id } = await post('write', { text: 'My bicycle is green.' });
    await post('retract', { record_id });
  } finally {
    server.child.kill();
    await server.ended;
  }
}

/** Leaves a conversation whose last turn waits for an approval. */
async function storeAssistant(project, model) {
  await project.write('home/agent-config.yml', CLERK);
  model.decide = learning(({ last, results }) => {
    const chore = Object.keys(CHORES).find((words) => last.startsWith(words));
    return results.length === 0 && chore ? CHORES[chore] : says('Done.');
  });
  const chat = project.start(['chat']);
  const pending = (word) =>
    until(async () => {
      const approvals = await succeed(project, ['approvals', 'list', '--json']);
      return approvals.find(({ action }) => action.includes(word));
    });
  try {
    chat.child.stdin.write(`${Object.keys(CHORES).join('\n')}\n`);
    await succeed(project, ['approvals', 'allow', (await pending('hello')).id, '--always']);
    await pending('wave');
  } finally {
    chat.child.kill();
    await chat.ended;
  }
  await succeed(project, ['schedules', 'add', 'Water the fern', '--cron', '0 9 * * MON']);
  await storeGoal(project);
}

async function storeGoal(project, where = []) {
  const goal = ['--goal-id', 'tidy', ...where];
  await succeed(project, ['goal', 'create', 'Tidy the docs', ...goal]);
  await succeed(project, ['goal', 'todo', 'add', 'Mend the links', ...goal]);
}

function archive(home) {
  const paths = readdirSync(home, { recursive: true })
    .filter((path) => /^(store|workspaces)\//.test(path) && !path.endsWith('-lock'))
    .filter((path) => statSync(join(home, path)).isFile());
  const files = paths.sort().map((path) => [path, readFileSync(join(home, path))]);
  for (const [path, bytes] of files) {
    for (const own of [resolve(), resolve(checkout), `${homedir()}/`]) {
      assert.ok(!bytes.includes(own), `${path} names ${own}`);
    }
  }
  return zipSync(Object.fromEntries(files), { level: 9 });
}

async function writeHome(project, model) {
  await storeRuns(project, model);
  await storeMemories(project);
  if (existsSync(join(STAGE, 'lilith/assets/agents'))) await storeAssistant(project, model);
  await succeed(project, ['store', 'compact']);
  return project.env.LILITH_HOME;
}

async function writeCluster(project, model) {
  const folder = join(STAGE, 'nats');
  await withNats({ folder }, async (server) => {
    await storeMemories(project, ['--nats', server.url]);
    await storeGoal(project, ['--nats', server.url]);
    await storeClusterRuns(project, model, server.url);
    await server.kill('SIGINT');
  });
  return folder;
}

await mkdir(STAGE);
try {
  for (const part of ['package.json', 'assets', 'bin', 'dist/bundle']) {
    await cp(resolve(checkout, part), join(STAGE, 'lilith', part), { recursive: true });
  }
  await symlink(resolve(checkout, 'node_modules'), join(STAGE, 'lilith/node_modules'));
  const model = new ScriptedModel();
  await withServer(model.serve.bind(model), async (url) => {
    for (const [suffix, write] of [
      ['.zip', writeHome],
      [NATS_SUFFIX, writeCluster],
    ]) {
      const file = new URL(name + suffix, STORES);
      if (existsSync(file)) continue;
      const project = new Project(join(STAGE, 'user'), model, url);
      project.program = join(STAGE, 'lilith/bin/lilith');
      project.env.TZ = 'UTC';
      await rm(project.folder, { recursive: true, force: true });
      await mkdir(project.folder);
      writeFileSync(file, archive(await write(project, model)));
      console.log(`Wrote test/fixtures/stores/${name}${suffix}`);
    }
  });
} finally {
  await rm(STAGE, { recursive: true, force: true });
}
