// Writes test/fixtures/stores/<version>.zip with this checkout's commands.
// For another release: make.js NAME BUILT_CHECKOUT
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { cp, mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { zipSync } from 'fflate';
import { withServer } from '../../support/server.js';
import { until } from '../../support/until.js';
import { learning } from '../chat/support.js';
import { NO_MODEL } from '../nm2/support.js';
import { call, TOKEN } from '../server/support.js';
import { calls, fails, says, ScriptedModel } from '../support/model.js';
import { Project } from '../support/project.js';
import { noteTaker, QUESTIONS, RULE, RUN_FLAGS, STORES } from './story.js';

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

async function storeRuns(project, model) {
  await project.setTasks(QUESTIONS);
  await project.write('rules.json', JSON.stringify([RULE]));
  await succeed(project, ['heuristics', 'import', 'rules.json']);
  model.decide = noteTaker;
  await project.report(RUN_FLAGS, { id: 'finished' });
  model.decide = (request) =>
    request.question.includes('Q2') && request.turn === 1
      ? fails(401, { message: 'The key has expired.' })
      : noteTaker(request);
  assert.equal((await project.run(RUN_FLAGS, { id: 'unfinished' })).code, 1);
  const scenario = ['nm2', 'run', 'conflict_update', '--run-id', 'scenario'];
  await succeed(project, scenario, { env: NO_MODEL });
}

async function storeMemories(project) {
  const server = project.start(['serve', '--port', '0'], { env: { LILITH_TOKEN: TOKEN } });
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
  await succeed(project, ['goal', 'create', 'Tidy the docs', '--goal-id', 'tidy']);
  await succeed(project, ['goal', 'todo', 'add', 'Mend the links', '--goal-id', 'tidy']);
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

await mkdir(STAGE);
try {
  for (const part of ['package.json', 'assets', 'bin', 'dist/bundle']) {
    await cp(resolve(checkout, part), join(STAGE, 'lilith', part), { recursive: true });
  }
  await symlink(resolve(checkout, 'node_modules'), join(STAGE, 'lilith/node_modules'));
  const model = new ScriptedModel();
  await withServer(model.serve.bind(model), async (url) => {
    const project = new Project(join(STAGE, 'user'), model, url);
    project.program = join(STAGE, 'lilith/bin/lilith');
    project.env.TZ = 'UTC';
    await storeRuns(project, model);
    await storeMemories(project);
    if (existsSync(join(STAGE, 'lilith/assets/agents'))) await storeAssistant(project, model);
    await succeed(project, ['store', 'compact']);
    writeFileSync(new URL(`${name}.zip`, STORES), archive(project.env.LILITH_HOME));
  });
  console.log(`Wrote test/fixtures/stores/${name}.zip`);
} finally {
  await rm(STAGE, { recursive: true, force: true });
}
