import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MARKER_RULE } from '../../../../dist/agent/loop/marker.js';
import { answers, calls, fails, says } from '../../support/model.js';
import { CENT_A_CALL, tasks, withProject } from '../../support/project.js';
import { lineOf, LONG_FILE, readLine, saysJson } from '../../services/gaia/team/support.js';

const FLAGS = [
  '--tools',
  'read_file,write_file,spawn_sub_agent',
  '--context-budget',
  '16',
  '--no-heuristics',
];
const FORK = ['fork', 'r1', 't1', '--at', '11', '--run-id', 'f', '--json'];
const LAST_LINE = 18;

const read = (path) => ['read_file', { path }];
const note = (content) => ['write_file', { path: 'note.txt', content }];

const SPAWN = ['spawn_sub_agent', { kind: 'compute', task: 'Errand', allow_write: true }];

function subAgent({ turn }) {
  return turn > 0 ? says('Done.') : calls(['write_file', { path: 'sub.txt', content: 'handed' }]);
}

/** Reads a line a turn. It writes its note early, and again after the turn that is forked. */
function original(request) {
  if (request.question.includes('Errand')) return subAgent(request);
  const line = lineOf(request);
  if (line === 12) return answers('wrong');
  const writes = { 2: [note('early')], 3: [SPAWN], 11: [note('late')] }[line] ?? [];
  return calls(...writes, readLine(line + 1));
}

function forked(request) {
  const line = lineOf(request);
  if (line === LAST_LINE) return calls(read('sub.txt'), read('note.txt'));
  if (line > 0) return calls(readLine(line + 1));
  return answers(/handed.*early/s.test(request.results.slice(-2).join()) ? '42' : '7');
}

function advise({ helper, last }) {
  if (helper === 'supervisor') return says('Noted.');
  const facts = last.includes('Line 2.') ? [{ fact: 'The code', quote: 'code is 7391' }] : [];
  return saysJson({ summary: 'Read on.', facts });
}

test('a fork goes on with the files and notes of its turn, and pays only from there', () =>
  withProject(tasks(1, { Level: 2, file_name: 'long.txt' }), async (project, model) => {
    await project.write('data/long.txt', LONG_FILE);
    await project.write('lilith.yml', CENT_A_CALL);
    project.env.LILITH_MODEL = 'scripted-first';
    Object.assign(model, { decide: original, advise });
    assert.is((await project.report(FLAGS)).correct, 0);
    const eleventh = model.requests.find((request) => lineOf(request) === 10);
    const tooLate = await project.lilith(['fork', 'r1', 't1', '--at', '14']);
    assert.equal([tooLate.code, /from 1 to 13/.test(tooLate.stderr)], [2, true]);

    const changes = ['--model', 'other', '--prompt', 'Be careful.'];
    model.decide = () => fails(401, { message: 'Wrong key' });
    assert.is((await project.lilith([...FORK, ...changes])).code, 1);
    Object.assign(model, { decide: forked, requests: [], helperRequests: [] });
    const { code, json, stderr } = await project.lilith([...FORK, ...changes]);

    assert.is(code, 0, stderr);
    assert.is(json.tasks[0].answer, '42');
    const [first] = model.requests;
    const [dated] = /\n\nToday is .*/.exec(eleventh.messages[0].content);
    assert.equal(
      [first.model, first.messages[0].content],
      ['other', `Be careful.${dated}${MARKER_RULE}`],
    );
    assert.equal(first.messages.slice(1), eleventh.messages.slice(1));
    assert.ok(model.helperRequests.some(({ helper }) => helper === 'compactor'));
    assert.match(JSON.stringify(model.requests.at(-1).messages), 'code is 7391');

    const paid = model.requests.length + model.helperRequests.length;
    assert.equal([model.requests.length, json.model_calls], [10, paid]);
    assert.is(Math.round(json.cost_usd * 100), paid);
    assert.ok(json.settings.fork.inherited_model_calls > 10);
    assert.equal((await project.lilith(['replay', 'f', '--json'])).json.diverged, []);

    assert.match(json.label, 'scripted');
    assert.not.match(stderr, 'files may differ');
    const { trace } = await project.detail('t1', 'f');
    const inherited = trace.slice(
      0,
      trace.findIndex(({ turn }) => turn === 11),
    );
    assert.ok(inherited.some(({ kind }) => kind === 'verdict'));
    assert.ok(inherited.some(({ ledger }) => ledger?.length > 0));
    assert.match(await project.read('home/runs/f/report.html'), /a fork of r1.*Turn 11/s);

    model.decide = () => answers('42');
    const next = await project.report(FLAGS, { id: 'r2' });
    assert.is(next.since_last_run.run_id, 'r1', 'a fork is no baseline');
  }));

test.run();
