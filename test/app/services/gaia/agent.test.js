import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withBubblewrap, withPython } from '../../../support/programs.js';
import { answers, calls, fails, says, turns } from '../../support/model.js';
import { tasks, withProject } from '../../support/project.js';
import { lazily, readLine, runCases } from './team/support.js';

const QUIRKS = JSON.parse(
  readFileSync(new URL('../../../fixtures/provider-quirks.json', import.meta.url)),
).cases;

const readNote = ['read_file', { path: 'note.txt' }];

test('an agent reads its attachment, and its answer is cleaned and scored', () =>
  withProject(
    tasks(1, { file_name: 'note.txt', Question: 'How many locks?' }),
    async (project, model) => {
      await project.write('data/note.txt', 'There are 42 locks.');
      model.decide = turns(calls(readNote), says('It says so.\n\n**FINAL ANSWER:** 42'));

      const report = await project.report();

      assert.match(model.results[0], 'There are 42 locks.');
      assert.equal([report.total, report.correct, report.accuracy], [1, 1, 1]);
      const { status, answer, tool_calls, model_calls, fail_safe, tokens } = report.tasks[0];
      assert.equal(
        [status, answer, tool_calls, model_calls, fail_safe],
        ['answered', '42', 1, 2, false],
      );
      assert.equal(tokens, { input: 2000, cached: 0, output: 200 });
    },
  ));

const writeNote = ['write_file', { path: 'note.txt', content: 'fresh' }];
const listsWhileItCan = ({ mayCall, turn }) =>
  mayCall ? calls(['list_files', { path: './'.repeat(turn + 1) }]) : answers('42');
const NO_ROOM = {
  type: 'exceed_context_size_error',
  message: 'request (9000 tokens) exceeds the available context size (8192 tokens)',
};

const run = lazily(() =>
  runCases({
    ordered: {
      decide: turns(
        calls(readNote, writeNote, readNote, ['no_such_tool', {}], ['read_file', {}]),
        answers('42'),
      ),
    },
    easy: { level: 1, decide: listsWhileItCan },
    middling: { level: 2, decide: listsWhileItCan },
    hard: { level: 3, decide: listsWhileItCan },
    filtered: { decide: () => fails(400, { message: 'Flagged by the content filter' }) },
    restated: { decide: turns(calls(readLine(1)), answers('7, 23 and 10'), answers('7, 23, 10')) },
    unpaid: { decide: turns(answers('42 km'), fails(429, { code: 'insufficient_quota' })) },
    restless: { decide: turns(answers('42 km'), calls(writeNote)) },
    silent: { decide: () => says('') },
    huge: { decide: () => fails(400, { code: 'context_length_exceeded', message: 'Too long' }) },
    cramped: { decide: ({ tools }) => (tools.length > 8 ? fails(400, NO_ROOM) : answers('42')) },
  }),
);

const narrowRun = lazily(() =>
  runCases(
    {
      stubborn: {
        decide: ({ last, turn }) =>
          last.includes('held no answer') ? answers('42') : calls(readLine(turn + 1)),
      },
      rambling: {
        decide: ({ last, turn, mayCall }) => {
          if (mayCall) return calls(readLine(turn + 1));
          const cutOff = {
            choices: [{ message: { content: 'Let me see' }, finish_reason: 'length' }],
          };
          return last.includes('held no answer') ? answers('42') : { status: 200, body: cutOff };
        },
      },
      eager: { decide: turns(calls(...[1, 2, 3].map(readLine)), answers('42')) },
      writing: { decide: turns(calls(writeNote), answers('42')) },
    },
    { flags: ['--max-tool-calls', '2', '--tools', 'grep, read_file'] },
  ),
);

const resultsOf = ({ requests }) => requests.at(-1).results;

test('calls of one reply run in order around a write, and errors go back to the model', async () => {
  const [before, , after, unknownTool, noPath] = resultsOf((await run()).ordered);

  assert.match(before, /^Error: .*note\.txt/);
  assert.match(after, 'fresh');
  assert.match(unknownTool, 'There is no tool no_such_tool');
  assert.match(noPath, /Wrong arguments.*path/s);
});

test("each level's budget sets the warning and the cap, where a call that forbids tools gets the answer", async () => {
  const { easy, middling, hard } = await run();
  const byLevel = [easy, middling, hard];
  const firstWarning = ({ requests }) =>
    requests.find(({ last }) => last.includes('Budget warning')).turn;

  assert.equal(byLevel.map(firstWarning), [8, 15, 25]);
  assert.equal(
    byLevel.map(({ tool_calls }) => tool_calls),
    [12, 25, 40],
  );
  assert.ok(byLevel.every(({ fail_safe, correct }) => fail_safe && correct));
});

test('a model that answers the fail-safe with one more call is told so, and asked again', async () => {
  const { answer, fail_safe, tool_calls } = (await narrowRun()).stubborn;

  assert.equal([answer, fail_safe, tool_calls], ['42', true, 2]);
});

test('a reply to the fail-safe that was cut off is asked for again', async () => {
  assert.is((await narrowRun()).rambling.answer, '42');
});

test('parallel calls past the cap do not run, and each still gets a result', async () => {
  const { eager } = await narrowRun();

  assert.is(eager.tool_calls, 2);
  assert.match(resultsOf(eager)[2], 'no tool calls left');
});

test('only the chosen tools are offered, and no other runs', async () => {
  const { writing } = await narrowRun();

  assert.equal(
    writing.requests[0].tools.map((tool) => tool.function.name),
    ['read_file', 'grep'],
  );
  assert.match(resultsOf(writing)[0], 'There is no tool write_file');
});

test('an answer in doubt goes back to its agent once, in a prompt that has only grown', async () => {
  const { answer, model_calls, trace, requests } = (await run()).restated;
  const [before, after] = requests.slice(-2);

  assert.equal([answer, model_calls, trace.at(-1).purpose], ['7, 23, 10', 3, 'restate']);
  assert.equal(after.messages.slice(0, -2), before.messages);
  assert.equal([after.tools, after.tool_choice], [before.tools, before.tool_choice]);
  assert.is(after.messages.at(-2).content, 'FINAL ANSWER: 7, 23 and 10');
});

test('the first answer stands if restating fails, or the agent goes back to work', async () => {
  const { unpaid, restless } = await run();

  for (const { answer, requests } of [unpaid, restless]) {
    assert.equal([answer, requests.length], ['42 km', 2]);
  }
  assert.match(unpaid.warnings[0], 'could not be restated');
  assert.is(restless.tool_calls, 0);
});

test('a refused request or a silent model fails its task, with the cause, and no other', async () => {
  const { filtered, silent, report } = await run();

  assert.equal([filtered.status, silent.status], ['failed', 'failed']);
  assert.match(filtered.error, 'content filter');
  assert.match(silent.error, 'gave no answer');
  assert.equal([report.total, report.correct], [11, 5]);
});

test('a prompt that cannot be made to fit fails its task, and is never sent twice', async () => {
  const { huge } = await run();

  assert.match(huge.error, "do not fit the model's context");
  assert.is(huge.requests.length, 1);
});

test('a context with no room for all the tools gets the first of them, and a warning', async () => {
  const { answer, requests, warnings } = (await run()).cramped;

  assert.equal([answer, requests.length], ['42', 2]);
  assert.match(warnings[0], 'went on with read_file');
});

test('every provider quirk that has an answer ends in it, after the expected reads', () => {
  const cases = QUIRKS.filter(({ expect }) => expect.answer);
  const rows = cases.map(({ name, expect }) => ({
    task_id: name,
    Question: name,
    Level: 1,
    'Final answer': expect.answer,
    file_name: 'note.txt',
  }));
  return withProject(rows, async (project, model) => {
    await project.write('data/note.txt', 'A line of the note.\n'.repeat(800));
    await project.write('lilith.yml', 'models:\n  agent:\n    max_output_tokens: 500\n');
    const caseOf = ({ question }) => cases.find(({ name }) => question.startsWith(`${name}\n`));
    const left = new Map(cases.map((quirk) => [quirk, [...quirk.replies]]));
    model.decide = (request) => {
      const replies = left.get(caseOf(request));
      if (replies[0].body.error?.param === 'max_tokens' && !request.max_tokens) replies.shift();
      return replies.shift();
    };

    const report = await project.report(['--concurrency', '1', '--no-learn']);

    assert.equal(
      report.tasks.filter(({ correct }) => !correct),
      [],
    );
    for (const quirk of cases) {
      const { trace } = await project.detail(quirk.name);
      assert.is(
        trace.filter(({ outcome }) => outcome === 'ok').length,
        quirk.expect.reads,
        quirk.name,
      );
      const sent = model.requests.filter((request) => caseOf(request) === quirk);
      if (quirk.expect.mustEcho) {
        assert.match(JSON.stringify(sent.at(-1).messages), quirk.expect.mustEcho);
      }
      if (quirk.setup?.includes('16,000')) {
        assert.ok(sent.at(-1).bytes < sent.at(-2).bytes, quirk.name);
      }
    }
  });
});

withBubblewrap(test)(
  'the true answers reach neither the model, nor a file tool, nor its code',
  () =>
    withProject(
      tasks(1, { 'Final answer': 'xylophone', 'Annotator Metadata': { Steps: 'xylophone' } }),
      async (project, model) => {
        await project.installPython();
        const metadata = project.path('data/metadata.jsonl');
        const code = `import os\nos.symlink(${JSON.stringify(metadata)}, 'link')\nprint(os.environ)\nprint(open('link').read())`;
        const paths = [metadata, '../../../../data/metadata.jsonl', 'link'];
        model.decide = turns(
          calls(['run_python', { code }], ...paths.map((path) => ['read_file', { path }])),
          answers('no'),
        );

        await project.report([], { env: { OPENAI_API_KEY: 'sk-secret-key' } });

        assert.match(model.results[0], 'FileNotFoundError');
        for (const result of model.results.slice(1)) assert.match(result, /^Error/);
        assert.not.match(
          JSON.stringify(model.requests.map(({ messages }) => messages)),
          /xylophone|sk-secret/,
        );
      },
    ),
);

withPython(test)(
  'with no sandbox, code runs only if it is allowed to, and the report records that',
  () =>
    withProject(tasks(1), async (project, model) => {
      await project.installPython({ sandbox: false });
      model.decide = turns(calls(['run_python', { code: 'print(6 * 7)' }]), answers('42'));

      const careful = await project.run();
      assert.is(careful.code, 0);
      assert.match(careful.stderr, '--allow-unconfined');
      assert.not(careful.json.settings.tools.includes('run_python'));

      const bold = await project.report(['--allow-unconfined'], { id: 'r2' });
      assert.is(bold.settings.unconfined, true);
      assert.match(model.results[0], '42');
    }),
);

test.run();
