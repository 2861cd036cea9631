import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { subAgentsIn } from '../../../dist/benchmarks/driver/agent-steps.js';
import { listingOf } from '../../../dist/benchmarks/driver/listing.js';
import { promptOf } from '../../../dist/benchmarks/replay/prompts.js';
import { replayRun } from '../../../dist/benchmarks/replay/replay.js';
import { EmbeddedBackend } from '../../../dist/runtime/embedded/backend.js';
import { answers, calls, fails, says } from '../../app/support/model.js';
import { tasks, withProject } from '../../app/support/project.js';
import { LONG_FILE, readsLines, saysJson } from '../../app/services/gaia/team/support.js';
import { chatBody } from '../../agent/model/provider.js';

const FLAGS = ['--no-heuristics', '--tools', 'spawn_sub_agent,read_file', '--context-budget', '16'];
const TOO_LONG = { code: 'context_length_exceeded', message: 'maximum context length exceeded' };

function script(model) {
  let hasOverflowed = false;
  model.advise = () => saysJson({ summary: 'Read on.', facts: [] });
  model.decide = (request) => {
    if (request.question === 'Errand') return readsLines(2, () => says('Done'))(request);
    if (request.question.includes('Q2')) {
      const spawn = calls(['spawn_sub_agent', { kind: 'compute', task: 'Errand' }]);
      return request.turn === 0 ? spawn : answers('41');
    }
    if (request.turn !== 4 || hasOverflowed) return readsLines(14)(request);
    hasOverflowed = true;
    return fails(400, TOO_LONG);
  };
}

const wire = ({ messages, tools }) => JSON.stringify({ messages, tools });

async function promptsOf(backend, agent) {
  const records = backend.journal.local.history(agent);
  const prompts = [];
  for (const { type, name } of records) {
    const request = type === 'step' && (await promptOf(backend, agent, name));
    if (request) prompts.push(wire(chatBody(request)));
  }
  for (const child of subAgentsIn(records)) prompts.push(...(await promptsOf(backend, child)));
  return prompts;
}

/** The same store, as if each agent's journal had been written otherwise. */
function altered(backend, change) {
  const local = Object.create(backend.journal.local);
  local.history = (agent) => change(backend.journal.local.history(agent));
  return { files: backend.files, journal: { local, catchUp: async () => {} } };
}

const replying = (text) => (records) => {
  const last = records.findLast(({ value }) => value?.reply);
  last.value.reply.message.text = text;
  return records;
};

test('journals give back every prompt and answer, and show what differs or is missing', () =>
  withProject(tasks(2, { file_name: 'long.txt', Level: 2 }), async (project, model) => {
    await project.write('data/long.txt', LONG_FILE);
    script(model);
    await project.report(FLAGS);
    assert.ok(model.helperRequests.some(({ helper }) => helper === 'compactor'));
    const sent = model.requests.map(wire).sort();

    const { code, stdout, stderr } = await project.lilith(['replay', 'r1']);
    assert.is(code, 0, stderr);
    assert.match(
      stdout,
      '2 the same, 0 different, 0 diverged.\nCorrect: 1 of 2 as stored, 1 today',
    );
    assert.is(model.requests.length, sent.length);

    const backend = await EmbeddedBackend.open(project.path('home/store'));
    try {
      const scope = await backend.scopes.current('gaia.r1');
      const agents = [0, 1].map((job) => `coordinator/${scope}/${job}.1`);
      const prompts = await Promise.all(agents.map((agent) => promptsOf(backend, agent)));
      assert.equal(prompts.flat().sort(), sent);
      assert.is(await promptOf(backend, agents[0], 'turn-99/think'), undefined);

      const justBegun = altered(backend, (records) => records.slice(0, 1));
      assert.ok(await promptOf(justBegun, agents[0], 'turn-1/think'));

      const listing = await listingOf(backend, scope);
      const changed = await replayRun(altered(backend, replying('FINAL ANSWER: 42')), listing);
      assert.equal(changed.score, { of: 2, stored: 1, replayed: 2 });
      assert.equal(changed.differences[0].stored, { answer: '41', correct: false });

      const cut = await replayRun(justBegun, listing);
      assert.is(cut.score.of, 0);
      assert.match(cut.diverged[0].reason, 'no step turn-1/think');
    } finally {
      await backend.close();
    }
  }));

test.run();
