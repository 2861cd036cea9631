import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withPython } from '../../../agent/tools/code/support.js';
import { until } from '../../../support/until.js';
import { calls, says } from '../../support/model.js';
import { NEVER, signal, withProject } from '../../support/project.js';
import { inTerminal, learning } from './support.js';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const UP = '\x1b[A';
const QUESTION = /Approval (\w+),[^]*?Allow\?/;
const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** The assistant hands "Run COMMAND" to the shell agent, and repeats any other message. */
function assistant({ tools, results, last }) {
  if (results.length > 0) return says('It is done.');
  if (tools.some((tool) => tool.function.name === 'run_shell')) {
    return calls(['run_shell', { command: /Run (.*)/.exec(last)[1] }]);
  }
  const task = /^Run .*/m.exec(last)?.[0];
  return task ? calls(['call_shell', { task }]) : says(`Heard ${JSON.stringify(last)}`);
}

function withRepository(use) {
  return withProject([], async (project, model) => {
    await project.write('repository/notes.txt', 'one\n');
    const place = {
      cwd: project.path('repository'),
      env: { ...project.env, PATH: process.env.PATH },
    };
    const git = (...args) => execFileSync('git', args, { ...place, encoding: 'utf8' });
    git('init', '--quiet');
    git('add', '.');
    model.decide = learning(assistant);
    const terminals = [];
    const start = (...args) => terminals[terminals.push(inTerminal(args, place)) - 1];
    try {
      await use({ project, model, git, start });
    } finally {
      for (const terminal of terminals) await terminal.kill();
    }
  });
}

withPython(test)(
  'a chat that is killed at an approval resumes there, and makes its edit once',
  () =>
    withRepository(async ({ model, git, start }) => {
      const first = start('chat');
      const [, id] = await first.sees(/Conversation (\w+),[^]*> /);
      first.type('Run echo two >> notes.txt\r');
      const [question, approval] = await first.sees(QUESTION);
      assert.match(question, '│ echo two >> notes.txt');
      assert.match(first.text(), /call_shell[^]*shell-agent[^]*run_shell/);
      await first.kill();
      assert.is(git('diff'), '');
      const callsBefore = model.requests.length;

      const second = start('chat', '--resume', id);
      assert.is((await second.sees(QUESTION))[1], approval);
      assert.is(model.requests.length, callsBefore);
      second.type('y\r');
      await second.sees(/It is done\.[^]*> /);
      second.type(CTRL_D);
      await second.ended;

      assert.is(git('diff', '--numstat'), '1\t0\tnotes.txt\n');
      assert.match(second.text(), `To go on: lilith chat --resume ${id}`);
    }),
);

withPython(test)('keys do what people expect, and only a freshly typed line is an answer', () =>
  withRepository(async ({ project, model, git, start }) => {
    const chat = start('chat');
    await chat.sees(/> /);

    chat.type(`See ${paste('a\r/exit\rb')}\r`);
    await chat.sees(/Heard "See a\\n\/exit\\nb/);
    await chat.sees(/> /);
    chat.type(`${UP}!\r`);
    await chat.sees(/Heard "See a\\n\/exit\\nb!/);

    const asked = signal();
    model.decide = learning(() => (asked.give(), NEVER));
    chat.type('Think for ever\r');
    await asked.given;
    chat.type(CTRL_C);
    await chat.sees(/Cancelled\.[^]*> /);

    model.decide = learning(assistant);
    chat.type('Run rm notes.txt #\x1b[200~\u202e\x1b[201~\ry\r');
    const [question, id] = await chat.sees(QUESTION);
    assert.match(question, '│ rm notes.txt #⟨U+202E⟩');
    chat.type(`${paste('y\r')}\r`);
    await chat.sees(/Allow\?/);
    chat.type('y\rand more, from a terminal that marks no pastes');
    await chat.sees(/Allow\?/);

    const { json } = await project.lilith(['approvals', 'deny', id, '--json']);
    assert.is(json.state, 'denied');
    await chat.sees(/denied from another terminal/);
    await until(() => chat.text().includes('It is done.'));
    assert.is(git('diff'), '');
  }),
);

test.run();
