// Whole tasks on a site, with default settings. The scripted agent knows only what its tools show.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findChromium } from '../../../../dist/agent/tools/browser/find.js';
import { pdf } from '../../../agent/tools/files/documents.js';
import { testWithNats } from '../../../support/nats.js';
import { withBubblewrap } from '../../../support/programs.js';
import { withServer } from '../../../support/server.js';
import { testIf } from '../../../support/shared.js';
import { withCluster } from '../../support/cluster.js';
import { answers, calls } from '../../support/model.js';
import { NEVER, signal, withProject } from '../../support/project.js';

const CHROMIUM = findChromium(process.env)?.path;
const ROWS = 100_000;
const TONS = Array.from({ length: ROWS }, (_, row) => (row * 7919) % 1000);
const CSV = `ship,tons\n${TONS.map((tons, row) => `${`Ship ${row}`.padEnd(46, '.')},${tons}\n`).join('')}`;
const REPORT = pdf(
  ...Array.from({ length: 300 }, (_, page) =>
    Array.from({ length: 12 }, (_, line) => {
      const isSought = page === 211 && line === 7;
      return [
        50,
        700 - 14 * line,
        isSought
          ? 'The lock keeper was Oda Brenn.'
          : `Entry ${page}.${line} of the canal's yearly report.`,
      ];
    }),
  ),
);

const PAGES = {
  '/cargo.csv': () => ['text/csv', CSV],
  '/report.pdf': () => ['application/pdf', REPORT],
  '/gauge.json': () => ['application/json', '{"level":417}'],
  '/gauge': () => [
    'text/html',
    `<title>Gauge</title><div id=app></div><script>
      fetch('/gauge.json').then((reply) => reply.json())
        .then(({ level }) => (app.textContent = 'The level is ' + level + ' cm.'))</script>`,
  ],
  '/register': () => [
    'text/html',
    '<form action=/found><label>Port <input name=port></label><button>Search</button></form>',
  ],
  '/found': (query) => {
    const [port, page] = [query.get('port'), Number(query.get('page') ?? 1)];
    const next = `<a href="?port=${port}&page=${page + 1}">Next</a>`;
    return [
      'text/html',
      page < 3
        ? `<p>Barges of ${port}, page ${page}<p>${next}`
        : `<p>The last barge of ${port} is Wren.`,
    ];
  },
};

function serveSite(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://site');
  const [type, body] = PAGES[pathname]?.(searchParams) ?? [];
  if (body === undefined) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': type }).end(body);
}

const python = (code) => calls(['run_python', { code }]);
const browse = (action, more) => calls(['browser', { action, ...more }]);
const LOAD = "import csv\nrows = list(csv.DictReader(open('cargo.csv')))\nprint('loaded')";
const SUM = "print('sum', sum(int(row['tons']) for row in rows))";

/** Each task's true answer, the pattern that finds it in a result, and what to do until then. */
const TASKS = {
  sum: {
    truth: String(TONS.reduce((sum, tons) => sum + tons)),
    answerIn: /^sum (\d+)/m,
    killAtTurn: 2,
    next({ turn, last }, site) {
      if (turn === 0) {
        return calls(['fetch_url', { url: `${site}/cargo.csv`, save_as: 'cargo.csv' }]);
      }
      return python(/^loaded/m.test(last) ? SUM : LOAD);
    },
  },
  scripted: {
    truth: '417',
    answerIn: /level is (\d+)/,
    killAtTurn: 1,
    next({ turn, last }, site) {
      if (turn === 0) return calls(['fetch_url', { url: `${site}/gauge` }]);
      return /browser/.test(last) ? browse('open', { url: `${site}/gauge` }) : answers('not told');
    },
  },
  form: {
    truth: 'Wren',
    answerIn: /last barge of Averill is (\w+)/,
    killAtTurn: 3,
    next({ turn, last }, site) {
      if (turn === 0) return browse('open', { url: `${site}/register` });
      if (turn > 1) return browse('click', { text: 'Next' });
      const [, ref] = /"Port".*?ref=(\w+)/.exec(last);
      return browse('type', { ref, text: 'Averill', submit: true });
    },
  },
  line: {
    truth: 'Oda Brenn',
    answerIn: /lock keeper was (\w+ \w+)/,
    killAtTurn: 1,
    next: ({ turn }, site) =>
      calls(['fetch_url', { url: `${site}/report.pdf`, ...(turn > 0 && { find: 'Lock Keeper' }) }]),
  },
};

const rowsOf = (...names) =>
  names.map((name) => ({
    task_id: name,
    Question: name,
    Level: 1,
    'Final answer': TASKS[name].truth,
  }));

const nameOf = ({ question }) => question.split('\n')[0];

function solve(request, site) {
  const task = TASKS[nameOf(request)];
  const [, answer] = task.answerIn.exec(request.last) ?? [];
  return answer ? answers(answer) : task.next(request, site);
}

/** Resolves once each of these tasks waits for its model in mid-work. Later requests are answered. */
function holdMidway(model, site, names) {
  const waiting = new Set();
  const allWait = signal();
  model.decide = (request) => {
    const name = nameOf(request);
    if (waiting.has(name) || request.turn < TASKS[name].killAtTurn) return solve(request, site);
    if (waiting.add(name).size === names.length) allWait.give();
    return NEVER;
  };
  return allWait.given;
}

const shownTo = (model, name) =>
  model.requests.findLast((request) => nameOf(request) === name).results.join('\n');

testIf(
  withBubblewrap(test),
  CHROMIUM || process.env.CI,
  'Chromium is absent',
)('a large CSV, a page that a script fills, a paged form and a long PDF each survive kill -9', () =>
  withServer(serveSite, (site) =>
    withProject(rowsOf(...Object.keys(TASKS)), async (project, model) => {
      await project.installPython();
      const PATH = `${project.env.PATH}:/usr/bin:/bin`;
      const env = { PATH, LILITH_ALLOW_HOSTS: '127.0.0.1', LILITH_CHROMIUM: CHROMIUM };
      const midway = holdMidway(model, site, Object.keys(TASKS));
      const { child, ended } = project.startRun([], { env });
      await Promise.race([midway, ended.then(({ stderr }) => assert.unreachable(stderr))]);
      child.kill('SIGKILL');
      await ended;

      const { tasks } = await project.report([], { env });

      const taskNamed = (name) => tasks.find(({ task_id }) => task_id === name);
      for (const [name, { truth }] of Object.entries(TASKS)) {
        assert.equal([taskNamed(name).answer, taskNamed(name).fail_safe], [truth, false]);
      }
      assert.is(taskNamed('line').tool_calls, 2);
      assert.match(shownTo(model, 'sum'), /variables[^]*NameError|NameError[^]*variables/);
      assert.match(shownTo(model, 'form'), 'restarted');
    }),
  ),
);

testWithNats(withBubblewrap(test))('a download reaches the node that takes over its task', () =>
  withServer(serveSite, (site) =>
    withCluster(rowsOf('sum'), async ({ cluster, project, model }) => {
      await project.installPython();
      const start = () =>
        cluster.node(['--lease-seconds', '2'], { LILITH_ALLOW_HOSTS: '127.0.0.1' });
      const midway = holdMidway(model, site, ['sum']);
      const first = await start();
      const { ended } = cluster.start(['gaia', 'run', 'data']);
      await midway;
      await Promise.all([first.kill(), start()]);

      const { json, stderr } = await ended;

      assert.is(json.tasks[0].answer, TASKS.sum.truth, stderr);
      assert.match(shownTo(model, 'sum'), 'NameError');
    }),
  ),
);

test.run();
