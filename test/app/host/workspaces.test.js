import { lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withBubblewrap } from '../../support/programs.js';
import { answers, calls, says, turns } from '../support/model.js';
import { tasks, withProject } from '../support/project.js';

const MEBIBYTE = 2 ** 20;
const FLAGS = ['--no-supervisor', '--no-heuristics', '--tools', 'run_python,spawn_sub_agent'];

const python = (code) => calls(['run_python', { code }]);
const makes = (name, mebibytes) => `open(${name}, 'w').truncate(${mebibytes * MEBIBYTE})`;
const SIZES = `import os; print([(n, os.path.getsize(n) >> 20) for n in sorted(os.listdir())])`;

/** The files are sparse, so the test fills no disk. */
const filler = turns(
  python(`open('note', 'w').write('Mine')`),
  python(`import time\nfor n in 'abc':\n  time.sleep(0.02); ${makes('n', 400)}\ntime.sleep(9)`),
  python(`import os; os.remove('a'); ${makes("'z'", 500)}\n${SIZES}`),
  answers('42'),
);

const parent = turns(
  python(makes("'given'", 2)),
  calls(['spawn_sub_agent', { kind: 'compute', task: 'Errand', allow_write: true }]),
  python(SIZES),
  answers('42'),
);
const child = turns(python(`${makes("'made'", 9)}\n${SIZES}`), ({ results }) => says(results[0]));

const decide = (request) => {
  const agent =
    request.question === 'Errand' ? child : /Q1/.test(request.question) ? parent : filler;
  const reply = agent(request);
  return typeof reply === 'function' ? reply(request) : reply;
};

const resultsOf = ({ requests }, question) =>
  requests.findLast((request) => request.question.includes(question)).results;

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  return paths.filter((path) => lstatSync(path).isFile());
}

const largeFilesIn = (folder) =>
  filesIn(folder).filter((path) => lstatSync(path).size > MEBIBYTE && !path.includes('.mdb'));

withBubblewrap(test)(
  'a full workspace stops the code, and ended tasks leave only small files',
  () =>
    withProject(tasks(2), async (project, model) => {
      await project.installPython();
      model.decide = decide;

      assert.is((await project.report(FLAGS)).correct, 2);

      const [, stopped, recovered] = resultsOf(model, 'Q2');
      assert.match(stopped, /workspace is full[^]*may hold 1024 MiB.*removed: c\. Delete/);
      assert.match(recovered, /^\[\('b', 400\), \('note', 0\), \('z', 500\)\]$/m);
      const [, childSaw, parentSaw] = resultsOf(model, 'Q1');
      for (const seen of [childSaw, parentSaw]) assert.match(seen, "[('given', 2), ('made', 9)]");

      assert.equal(largeFilesIn(project.path('home')), []);
      assert.equal(
        filesIn(project.path('home/workspaces')).map((path) => basename(path)),
        ['note'],
      );
    }),
);

test.run();
