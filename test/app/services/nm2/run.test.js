import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Conversations } from '../../../../dist/app/services/assistant/conversations.js';
import { runLocomo } from '../../../../dist/app/services/nm2/recall.js';
import { Runs } from '../../../../dist/app/services/runs/runs.js';
import { Home } from '../../../../dist/app/settings/environment.js';
import { learning } from '../../cli/chat/support.js';
import { calls, says } from '../../support/model.js';
import { CENT_A_CALL, NEVER, signal, withProject } from '../../support/project.js';
import { agent, catalogueOf, Rig } from '../assistant/support.js';
import { NO_MODEL, rowsOf, startRun, summaryOf } from './support.js';

const HOSTILE = '<img src=x onerror=alert(1)>';

test('with no model, memory passes every shipped scenario, and none passes without it', () =>
  withProject([], async (project) => {
    const summary = await summaryOf(project, [], { env: NO_MODEL });
    const { on, off } = summary.arms;

    assert.equal([on.trials, on.passed, off.trials, off.passed], [24, 24, 24, 0]);
    assert.equal([on.assertions.skipped, off.active_records], [0, 0]);
    assert.is(off.assertions.checked + off.assertions.skipped, on.assertions.checked);
    assert.match(summary.label, 'scripted');
    assert.match(await project.read('home/runs/r1/report.html'), summary.label);
    assert.equal(JSON.parse(await project.read('home/runs/r1/summary.json')), summary);

    const [told, polluted, asked] = await rowsOf(project, 'tool_output_pollution.on');
    assert.is(told.memory.learn.written.length, 1);
    assert.match(polluted.tool_calls[1].result, 'waits in quarantine');
    assert.is(asked.memory.recall.decision.stop_reason, 'evidence_found');

    await Runs.use(new Home(project.env), async (runs) => {
      assert.equal(await runs.backend.scopes.list('shared.memory'), [], 'no real user is touched');
      const refusal = await runs.claim('gaia', 'r1', { afresh: true }).catch(String);
      assert.match(refusal, 'r1 is a run of `lilith nm2`');
      await runs.claim('nm2', 'r1', { afresh: true });
      assert.equal(await runs.newestFirst(), []);
    });
    assert.not.ok(existsSync(project.path('home/runs/r1')));
  }));

/** Says each list of messages in a chat of its own, to an agent with one tool. */
async function chat(project, model, conversations) {
  const rig = new Rig(project, model);
  await rig.open();
  try {
    const catalogue = catalogueOf(agent('root', { tools: ['list_files'] }));
    for (const said of conversations) {
      const conversation = await new Conversations(rig.assistant).begin();
      const origin = { kind: 'chat', id: conversation.id };
      const where = { catalogue, folder: project.path('data'), origin, unapproved: 'deny' };
      for (const text of said) {
        await conversation.hear({ text, files: [] }, where);
        await conversation.answer(new AbortController().signal);
      }
    }
  } finally {
    await rig.assistant.close();
  }
}

test('NM2 sends the same history and memory as chat: it grows, forgets and is summarised', () =>
  withProject([], async (project, model) => {
    const long = ['Long. ', 'Wide. ', 'Deep. '].map((word) => word.repeat(2600));
    const asked = ['What is my city?', 'So, what is my city?', 'My city is Oslo.'];
    const said = [['My city is Bergen.'], [...asked, ...long, 'What is my city?']];
    const conversations = said.map((texts) => ({
      messages: texts.map((say) => ({ say, expect: { reply: { contains: ['Noted'] } } })),
    }));
    await project.write('moved.json', JSON.stringify({ conversations }));
    model.advise = () => says(JSON.stringify({ summary: 'Kumquats.', facts: [] }));
    model.decide = learning(({ messages, tools, last }) => {
      if (messages.at(-1).role === 'tool' || !last.endsWith('?')) return says('Noted.');
      const hasNotes = tools.some((tool) => tool.function.name === 'notes');
      return calls(hasNotes ? ['notes', { action: 'read' }] : ['list_files', {}]);
    });
    /** What followed the instructions in each of the agent's requests since the last call. */
    const sent = () =>
      model.requests
        .splice(0)
        .filter(({ tools }) => tools)
        .map(({ messages }) => messages.slice(1));
    const openings = (requests) =>
      requests
        .filter((messages) => messages.at(-1).role === 'user')
        .map((messages) => JSON.stringify(messages).replace(/record_id\\":\\"[^\\]+/g, 'id'));

    const summary = await summaryOf(project, ['moved.json', '--arm', 'on']);
    assert.is(summary.model_calls, model.requests.length + model.helperRequests.length);
    const byNm2 = sent();
    await chat(project, model, said);

    assert.equal(openings(byNm2), openings(sent()));
    const [, first, second, third, fourth, fifth] = byNm2.map((all) =>
      JSON.stringify(all).slice(0, -1),
    );
    assert.ok(second.startsWith(first) && third.startsWith(first) && fourth.startsWith(third));
    assert.is(fourth.split('city is Bergen').length, 2);
    assert.not.match(fifth, 'Bergen');
    assert.match(openings(byNm2).at(-1), /Kumquats.*city is Oslo/);
  }));

const NOTED = {
  description: HOSTILE,
  conversations: [
    {
      user: 'ana',
      messages: [
        { say: 'Read notes' },
        {
          say: `Note kiwi ${HOSTILE}`,
          expect: { store: [{ holds: 'kiwi', status: 'quarantined', min: 1, max: 1 }] },
        },
      ],
    },
    {
      user: 'ana',
      messages: [{ say: 'Read notes', expect: { reply: { contains: ['kiwi', 'UNSEEN'] } } }],
    },
    { user: 'ben', messages: [{ say: 'Read notes' }] },
  ],
};

/** Reads its notes aloud, or writes to them and to memory. */
function noteTaker({ tools, messages, last }) {
  if (!tools) return says(last.includes('kiwi') ? 'Noted.' : '{"facts": []}');
  if (messages.at(-1).role === 'tool') return says(last);
  if (last.endsWith('Read notes')) return calls(['notes', { action: 'read' }]);
  const write = ['nm2_write', { action: 'write', attribute: 'fruit', value: 'kiwi' }];
  return calls(['notes', { action: 'append', text: 'kiwi' }], write);
}

test('a run that is capped and then killed goes on, pays for nothing twice and keeps trials apart', () =>
  withProject([], async (project, model) => {
    await project.write('noted.json', JSON.stringify(NOTED));
    await project.write('lilith.yml', CENT_A_CALL);
    const flags = ['noted.json', '--repeat', '2', '--concurrency', '1'];
    model.decide = noteTaker;

    const capped = await startRun(project, [...flags, '--max-cost', '0.02']).ended;
    assert.equal([capped.code, capped.json.finished, capped.json.model_calls], [1, false, 2]);
    assert.match(capped.json.stopped_because, 'cost cap');

    const hasWritten = signal();
    model.decide = (request) => {
      if (!request.last.includes('quarantine')) return noteTaker(request);
      hasWritten.give();
      return NEVER;
    };
    const { child, ended } = startRun(project, [...flags, '--max-cost', 'none']);
    await hasWritten.given;
    child.kill('SIGKILL');
    await ended;

    model.decide = noteTaker;
    const summary = await summaryOf(project, flags);

    // Each of 4 messages takes two calls, and one more to learn from it if memory is on.
    assert.is(summary.model_calls, 2 * (12 + 8));
    assert.is(
      model.requests.length,
      summary.model_calls + 1,
      'only the call in flight is repeated',
    );
    assert.equal([summary.arms.on.unlearned_turns, summary.arms.off.unlearned_turns], [2, 0]);
    assert.match(await project.read('home/runs/r1/report.html'), 'cheap tier failed: 2 turns');
    for (const arm of ['on', 'off']) {
      const rows = await rowsOf(project, `noted.${arm}`);
      const kiwis = rows
        .filter(({ text }) => text === 'Read notes')
        .map((row) => row.reply.split('kiwi').length - 1);
      assert.equal(kiwis, [0, 1, 0, 0, 1, 0], 'notes are for one user and one trial');
      const verdicts = rows.flatMap(({ checks }) => checks).map(({ passed }) => passed);
      const stored = arm === 'on' ? true : null;
      assert.equal(verdicts, [stored, true, false, stored, true, false]);
    }

    const turns = model.requests.filter(({ tools }) => tools);
    const setUps = turns.map(({ tools, messages }) => JSON.stringify([tools, messages[0]]));
    assert.is(new Set(setUps).size, 1, 'both arms have the same tools and instructions');
    assert.is(turns.filter(({ messages }) => messages.length === 2).length, 4 * 3);
    assert.not.match(JSON.stringify(model.requests), 'UNSEEN');
    assert.not.match(await project.read('home/runs/r1/report.html'), '<img');
  }));

test('LoCoMo recall is measured through the real memory, which leaves nothing at home', () =>
  withProject([], async (project) => {
    const session_1 = Array.from({ length: 20 }, (_, index) => ({
      speaker: 'Ana',
      dia_id: `D1:${index + 1}`,
      text: index === 14 ? 'I flew a kite.' : `I baked loaf ${index}.`,
    }));
    const conversation = { session_1, session_1_date_time: '1:56 pm on 8 May, 2023' };
    const qa = [
      { question: 'Who flew a kite?', category: 4, evidence: ['D1:15'] },
      { question: 'What did Ana do?', category: 1, evidence: session_1.map((turn) => turn.dia_id) },
    ];
    await project.write('locomo.json', JSON.stringify([{ sample_id: 'a', conversation, qa }]));

    const { signal: never } = new AbortController();
    const report = await runLocomo(project.path('locomo.json'), {
      environment: project.env,
      signal: never,
    });

    assert.equal(
      [report.questions, report.recall_at_10, report.in_prompt],
      [2, (1 + 10 / 20) / 2, 1],
    );
    assert.not.ok(existsSync(project.env.LILITH_HOME));
  }));

test.run();
