import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { VARIABLES_LOST } from '../../../../dist/agent/tools/code/result.js';
import { resolvePython } from '../../../../dist/app/settings/python.js';
import { withBubblewrap } from '../../../support/programs.js';
import { answers, calls, says } from '../../support/model.js';
import { NEVER, signal, tasks, withProject } from '../../support/project.js';

const FLAGS = ['--no-supervisor', '--no-heuristics', '--tools', 'run_python,spawn_sub_agent'];
const COUNT = calls(['run_python', { code: 'n = globals().get("n", 0) + 1\nprint(n)' }]);
const SPAWN = calls(['spawn_sub_agent', { kind: 'compute', task: 'Errand' }]);
const TURNS = [COUNT, COUNT, SPAWN, COUNT, COUNT, COUNT, answers('42')];

const lastResults = ({ requests }) => requests.at(-1).results.map((text) => text.split('\n\n')[0]);

function decide({ question, turn, results }) {
  if (question === 'Errand') return turn === 0 ? COUNT : says(results[0]);
  return TURNS[turn];
}

withBubblewrap(test)('variables last until a crash, and a fork rebuilds them as they were', () =>
  withProject(tasks(1, { Level: 2 }), async (project, model) => {
    await project.installPython();
    await project.write('lilith.yml', 'python: { max_seconds: 77 }');
    const hanging = signal();
    model.decide = (request) => (request.turn === 3 ? (hanging.give(), NEVER) : decide(request));
    const first = project.startRun(FLAGS);
    await hanging.given;
    first.child.kill('SIGKILL');
    await first.ended;
    model.decide = decide;
    await project.report(FLAGS);

    const seen = ['1', '2', '1', `${VARIABLES_LOST}\n1`, '2', '3'];
    assert.equal(lastResults(model), seen);
    assert.match(JSON.stringify(model.requests[0]), 'at most 77');

    model.requests = [];
    const fork = await project.lilith(['fork', 'r1', 't1', '--at', '6']);
    assert.equal([fork.code, model.requests.length], [0, 2], fork.stderr);
    assert.equal(lastResults(model), seen);
    assert.not.match(fork.stdout + fork.stderr, 'may differ');
  }),
);

test("a variable beats the file, and all of a process's runs share one bound", () => {
  const config = { python: { max_seconds: 5 } };
  const settings = resolvePython({ LILITH_PYTHON_MAX_SECONDS: '7' }, config);
  assert.is(settings.maxSeconds, 7);
  assert.is(settings.slots, resolvePython({}, {}).slots);
  for (const text of ['0', '1.5', 'many', '1001']) {
    assert.throws(
      () => resolvePython({ LILITH_PYTHON_MAX_INTERPRETERS: text }, {}),
      /LILITH_PYTHON_MAX_INTERPRETERS.*from 1 to 1000/,
    );
  }
});

test.run();
