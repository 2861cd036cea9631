import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { calls, says } from '../../support/model.js';
import { LILITH, NEVER, withProject } from '../../support/project.js';

/** The SDK's own class would start Lilith twice. */
class Transport extends StdioClientTransport {}

/** A new host speaks only the 2026-07-28 revision. Its user allows what is "wanted". */
async function hostFor(project, { isNew = false } = {}) {
  const client = new (isNew ? Client : OldClient)(
    { name: 'host', version: '1' },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  const questions = [];
  client.setRequestHandler(isNew ? 'elicitation/create' : ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    return { action: params.message.includes('wanted') ? 'accept' : 'decline', content: {} };
  });
  const env = { ...project.env, PATH: process.env.PATH };
  const program = { command: process.execPath, args: [LILITH, 'mcp'], cwd: project.folder, env };
  await client.connect(new (isNew ? Transport : OldTransport)(program));
  async function call(name, input = {}, options = {}) {
    const rest = isNew ? [options] : [undefined, options];
    const { content, isError } = await client.callTool({ name, arguments: input }, ...rest);
    return isError ? { error: content[0].text } : content[0].text;
  }
  return { client, call, questions };
}

async function checkSkills({ call, questions }, project) {
  project.model.decide = ({ question, results }) =>
    results.length > 0
      ? says(results[0])
      : calls(['run_shell', { command: `echo ${/wanted|other/.exec(question)[0]} >> log` }]);
  const progress = [];
  const onprogress = ({ message }) => progress.push(message);

  assert.match(await call('shell-agent', { task: 'other' }, { onprogress }), 'The user denied it');
  await call('shell-agent', { task: 'wanted', id: 'one' });
  await call('shell-agent', { task: 'wanted', id: 'one' });
  assert.match((await call('shell-agent', { task: 'other', id: 'one' })).error, 'another task');

  assert.is(await project.read('log'), 'wanted\n');
  assert.is(questions.length, 2);
  // The newer SDK adds progress of its own.
  assert.equal(
    progress.filter((step) => !step.startsWith('Fulfilling')),
    ['shell-agent: run_shell'],
  );
}

async function checkMemory({ call }) {
  const { record } = JSON.parse(await call('memory_write', { text: 'My bicycle is green.' }));
  assert.match(await call('memory_search', { query: 'bicycle' }), 'green');
  await call('memory_retract', { record_id: record.record_id });
  assert.is(await call('memory_search', { query: 'bicycle' }), 'Nothing matches.');
}

async function checkGoals({ call }) {
  const { goal_id } = JSON.parse(await call('goal_create', { objective: 'Tidy up' }));
  const { todo_id } = JSON.parse(await call('goal_todo_add', { goal_id, text: 'Sweep' }));
  assert.match(await call('goal_should_run', { goal_id }), 'Sweep');
  const lease = (agent_id) =>
    call('goal_lease_acquire', { goal_id, todo_id, agent_id, idempotency_key: agent_id });
  assert.type(await lease('a'), 'string');
  assert.match((await lease('b')).error, 'todo_lease_conflict');
}

test('a host on the official SDK uses skills, memory and goals, and its user gives approvals', () =>
  withProject([], async (project) => {
    const host = await hostFor(project);
    try {
      const names = (await host.client.listTools()).tools.map(({ name }) => name);
      assert.ok(names.includes('research-pipeline'));
      assert.not.ok(
        names.some((name) => name.includes('answer')),
        'only the user answers gates',
      );
      await checkSkills(host, project);
      await checkMemory(host);
      await checkGoals(host);
    } finally {
      await host.client.close();
    }
  }));

/** Without an id, only the state that the host sends back leads to the run. */
async function checkSeveralQuestions({ call }, project) {
  const append = (turn) => calls(['run_shell', { command: `echo wanted ${turn} >> turns` }]);
  project.model.decide = ({ results }) =>
    results.length < 2 ? append(results.length) : says('Done.');

  assert.is(await call('shell-agent', { task: 'Twice.' }), 'Done.');
  assert.is(await project.read('turns'), 'wanted 0\nwanted 1\n');
}

test('a run with an id outlives its host, and a host of the 2026-07-28 revision resumes it and gives approvals', () =>
  withProject([], async (project, model) => {
    const job = { task: 'Go.', id: 'one' };
    const first = await hostFor(project);
    const closed = new Promise((resolve) => {
      model.decide = () => (resolve(first.client.close()), NEVER);
    });
    await Promise.allSettled([first.call('code-agent', job), closed]);

    model.decide = () => says('Resumed.');
    const host = await hostFor(project, { isNew: true });
    try {
      assert.equal(await host.call('code-agent', job), 'Resumed.');
      await checkSkills(host, project);
      await checkSeveralQuestions(host, project);
    } finally {
      await host.client.close();
    }
  }));

test.run();
