import { readFile } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createModel } from '../../../dist/agent/model/client.js';
import { codeTools, findSandbox } from '../../../dist/agent/tools/code/index.js';
import { fileTools } from '../../../dist/agent/tools/files/index.js';
import { Resources } from '../../../dist/agent/tools/resources.js';
import { Workspace } from '../../../dist/agent/tools/workspace.js';
import { checkAttachments, loadDataset } from '../../../dist/benchmarks/gaia/data/dataset.js';
import { SAMPLE_FOLDER } from '../../../dist/benchmarks/sample/folder.js';
import { startSampleModel } from '../../../dist/benchmarks/sample/scripted-model.js';
import { withFolder } from '../../support/folder.js';
import { testIf } from '../../support/shared.js';

const { signal } = new AbortController();
const { tasks } = await loadDataset(SAMPLE_FOLDER);
const HARVEST = tasks.find((task) => task.fileName === 'harvest.csv');
const READ_FILE = fileTools.find((tool) => tool.name === 'read_file');
const { sandbox } = await findSandbox({
  path: process.env.PATH,
  environment: process.env,
  hidden: [],
  allowUnconfined: true,
});

/** Every turn meets a new server, as it would after a crash. */
async function withModel(use) {
  const server = await startSampleModel();
  try {
    return await use(server.baseUrl);
  } finally {
    await server.close();
  }
}

function ask(messages, tools) {
  const specs = tools.map(({ name }) => ({ name, description: name, parameters: {} }));
  return withModel((baseUrl) => {
    const model = createModel({ agent: { model: 'sample', baseUrl } });
    const note = { role: 'user', text: `Remember: ${tasks[0].question}` };
    return model.reply({ tier: 'agent', messages: [...messages, note], tools: specs }, signal);
  });
}

/** Plays a task out in a real workspace. Gives the answer and each turn's tool names. */
async function play(task, tools, attachment) {
  const files = { [task.fileName]: attachment ?? (await readFile(task.filePath)) };
  const resources = new Resources();
  return withFolder(files, async (folder) => {
    const context = { workspace: new Workspace(folder), signal, hold: resources.hold };
    const messages = [{ role: 'user', text: `Please answer. ${task.question} Thanks.` }];
    const turns = [];
    for (;;) {
      const { message } = await ask(messages, tools);
      if (message.calls.length === 0) {
        return { answer: message.text.split('FINAL ANSWER: ')[1], turns, messages };
      }
      messages.push(message);
      turns.push(message.calls.map((call) => call.name));
      for (const call of message.calls) {
        const tool = tools.find(({ name }) => name === call.name);
        const text = await tool.run(JSON.parse(call.arguments), context);
        messages.push({ role: 'tool', callId: call.id, text });
      }
    }
  }).finally(() => resources.close());
}

const playAll = (tools) => Promise.all(tasks.map((task) => play(task, tools)));
const answersOf = (plays) => plays.map((played) => played.answer);
const TRUTHS = tasks.map((task) => task.truth);
const returning = (name, text) => ({ name, run: async () => text });

test('the sample is a sound data set with all three levels', async () => {
  await checkAttachments(tasks);
  assert.equal([...new Set(tasks.map((task) => task.level))], [1, 2, 3]);
});

test('read_file alone gets every answer, with some calls in parallel', async () => {
  const plays = await playAll([READ_FILE]);
  assert.equal(answersOf(plays), TRUTHS);
  assert.ok(plays.some(({ turns }) => turns.some((calls) => calls.length > 1)));
});

testIf(
  test,
  sandbox,
  'there is no Python',
)('Python is used when offered, and agrees', async () => {
  const plays = await playAll([READ_FILE, ...codeTools(sandbox)]);
  assert.equal(answersOf(plays), TRUTHS);
  assert.is(plays.filter(({ turns }) => turns.join() === 'run_python').length, 3);
});

test('an answer follows the attachment, and is not stored', async () => {
  const { answer } = await play(HARVEST, [READ_FILE], 'fruit,kilograms\npear,2\nfig,9\npear,3\n');
  assert.is(answer, '5');
});

test('with broken tools, or none that helps, no answer is right', async () => {
  const toolsets = [
    [],
    [returning('glob', '')],
    [returning('read_file', 'Error: "it", broke\nbadly')],
    [returning('read_file', ''), returning('run_python', 'Traceback')],
  ];
  for (const tools of toolsets) {
    assert.equal([...new Set(answersOf(await playAll(tools)))], ['cannot tell']);
  }
});

test('a program cut off by a crash is made up for by reading', async () => {
  const python = returning('run_python', 'run_python was interrupted and may already have run.');
  assert.is((await play(HARVEST, [READ_FILE, python])).answer, HARVEST.truth);
});

test('a last request without tools is answered from the results so far, with usage', async () => {
  const { messages } = await play(HARVEST, [returning('run_python', 'Result: 12')]);
  const { message, usage } = await ask(messages, []);
  assert.match(message.text, /FINAL ANSWER: 12$/);
  assert.ok(usage.inputTokens > 0 && usage.outputTokens > 0 && usage.unmeteredCalls === 0);
});

test('any other question, or a broken request, gets a 400 that says why', () =>
  withModel(async (baseUrl) => {
    const other = { model: 'sample', messages: [{ role: 'user', content: 'Why?' }] };
    const cases = { LILITH_MODEL: JSON.stringify(other), JSON: '{', messages: '{}' };
    for (const [cause, body] of Object.entries(cases)) {
      const response = await fetch(`${baseUrl}/chat/completions`, { method: 'POST', body });
      assert.is(response.status, 400);
      assert.match((await response.json()).error.message, cause);
    }
  }));

test.run();
