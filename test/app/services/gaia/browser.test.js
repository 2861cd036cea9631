import { execFileSync } from 'node:child_process';
import { mkdir, readdir } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testWith } from '../../../agent/tools/documents/support.js';
import { withServer } from '../../../support/server.js';
import { until } from '../../../support/until.js';
import { answers, calls, turns } from '../../support/model.js';
import { NEVER, signal, tasks, withProject } from '../../support/project.js';

const browse = (action, args) => calls(['browser', { action, ...args }]);

/** The command lines that name this folder, as every Chromium process's does. */
function processesIn(folder) {
  const lines = execFileSync('ps', ['-eww', '-o', 'args']).toString().split('\n');
  return lines.filter((line) => line.includes(`${folder}/lilith-browser-`));
}

testWith(
  test,
  'chromium',
  'ps',
)(
  'tasks on two threads share a Chromium but no cookies, and a kill leaves none and repeats no click',
  () =>
    withProject(tasks(2), (project, model) => {
      const [posted, waiting] = [signal(), signal()];
      let posts = 0;
      function serve({ method, headers }, response) {
        if (method === 'POST') return (posts++, posted.give());
        response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': 'seen=1' });
        response.end(`Cookie: ${headers.cookie} <form method=post><button>Send</button></form>`);
      }
      return withServer(serve, async (url) => {
        const temporary = project.path('t');
        await mkdir(temporary);
        const env = { PATH: process.env.PATH, TMPDIR: temporary, LILITH_ALLOW_HOSTS: '127.0.0.1' };
        const flags = ['--workers', '2', '--tools', 'browser'];
        const open = browse('open', { url });
        const first = turns(open, browse('click', { text: 'Send' }), browse('read'), answers('42'));
        const isFirst = ({ question }) => question.startsWith('Q1');
        model.decide = async (request) => {
          if (isFirst(request)) return first(request);
          return request.turn === 0 ? posted.given.then(() => open) : (waiting.give(), NEVER);
        };

        const { child, ended } = project.startRun(flags, { env });
        await Promise.race([waiting.given, ended.then(({ stderr }) => assert.unreachable(stderr))]);
        assert.match(model.results[0], 'Cookie: undefined');
        assert.is(
          processesIn(temporary).filter((line) => !/--type=|crashpad/.test(line)).length,
          1,
        );
        child.kill('SIGKILL');
        await ended;
        await until(async () => (await readdir(temporary)).length === 0);
        await until(() => processesIn(temporary).length === 0);

        model.decide = (request) => (isFirst(request) ? first(request) : answers('42'));
        const report = await project.report(flags, { env });

        const [, click, read] = model.requests.findLast(isFirst).results;
        assert.match(click, 'outcome is unknown');
        assert.match(read, new RegExp(`restarted[^]*It was on ${url}/ [^]*Cookie: undefined`));
        assert.equal([posts, report.correct], [1, 2]);
        await until(async () => (await readdir(temporary)).length === 0);
      });
    }),
);

test.run();
