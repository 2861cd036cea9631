import { readdir } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testWithNats } from '../../../../support/nats.js';
import { withServer } from '../../../../support/server.js';
import { withCluster } from '../../../support/cluster.js';
import { answers, calls, fails, says, turns } from '../../../support/model.js';
import { CENT_A_CALL, NEVER, signal, tasks, withProject } from '../../../support/project.js';
import { lazily, readLine, runCases } from './support.js';

const FLAGS = ['--no-heuristics', '--tools', 'spawn_sub_agent,list_files'];

const spawn = (kind, task, rest) => ['spawn_sub_agent', { kind, task, ...rest }];
const write = (path, content) => ['write_file', { path, content }];
const read = (path) => ['read_file', { path }];
const delegates = (...list) => turns(calls(...list), answers('42'));
const look = (number) => calls(['list_files', { path: './'.repeat(number) }]);
const isParent = ({ question }) => /^Q\d+$/.test(question);

/** Two agents, neither of which gets its reply until both have asked. */
function meeting(reply) {
  const both = signal();
  let arrived = 0;
  return () => {
    if (++arrived === 2) both.give();
    return both.given.then(() => reply);
  };
}

const together = meeting(says(`${'Long. '.repeat(2000)}\nFINAL ANSWER: 7`));

/** A list links to its neighbours, and to long addresses elsewhere. Any other page gives its path. */
function serveList({ url, socket }, response) {
  const far = (at) => `http://localhost:${socket.localPort}/far${at}/${'long'.repeat(9)}`;
  const targets = [...'ABC'.repeat(20), ...Array.from({ length: 20 }, (_, at) => far(at))];
  const list = targets.map((target) => `<p>See <a href="${target}">this</a>.</p>`).join('');
  response.setHeader('content-type', 'text/html');
  response.end(url.endsWith('List') ? list : `<p>At ${url}</p>`);
}

const fetches = (url) => calls(['fetch_url', { url }]);

const run = lazily(() =>
  withServer(serveList, (site) =>
    runCases(
      {
        pair: {
          decide: delegates(spawn('research', 'Look'), spawn('compute', 'Add')),
          children: { Look: together, Add: together },
        },
        sharing: {
          decide: turns(
            calls(write('in.txt', 'given'), spawn('compute', 'Keep out')),
            calls(
              spawn('compute', 'Write', { allow_write: true }),
              read('made/out.txt'),
              read('no.txt'),
            ),
            answers('42'),
          ),
          children: {
            'Keep out': turns(
              calls(read('in.txt'), readLine(2), write('no.txt', 'x'), spawn('compute', 'Deeper')),
              says('Done'),
            ),
            Write: turns(calls(write('made/out.txt', 'taken')), says('Written')),
          },
        },
        links: {
          decide: (request) =>
            turns(
              fetches(`${site}/wiki/List`),
              calls(spawn('research', 'Open ./A.')),
              fetches('./B'),
              fetches(/\((~.*?)\)/.exec(request.results[0])?.[1]),
              answers('42'),
            )(request),
          children: {
            [`Open ./A.\n[./A is the link ${site}/wiki/A]`]: turns(
              fetches('./A'),
              fetches(`${site}/other/List`),
              says('It is in [C](./C).'),
            ),
          },
        },
        unlucky: {
          decide: delegates(spawn('vision', 'Refused'), spawn('compute', 'Cursed')),
          children: {
            Refused: () => fails(400, { message: 'Flagged' }),
            Cursed: () => fails(500, { message: 'Oops' }),
          },
        },
        endless: {
          decide: delegates(spawn('compute', 'Go on')),
          children: { 'Go on': ({ mayCall, turn }) => (mayCall ? look(turn + 1) : says('Enough')) },
        },
      },
      {
        flags: ['--tools', 'spawn_sub_agent,read_file,write_file,list_files,fetch_url'],
        config: 'models:\n  agent:\n    retries: 0\n',
        prepare: ({ env }) => void (env.LILITH_ALLOW_HOSTS = '127.0.0.1,localhost'),
      },
    ),
  ),
);

const requestsFor = async (errand) =>
  (await run()).requests.filter(({ question }) => question === errand);
const offered = ({ tools }) => tools.map((tool) => tool.function.name).sort();

test("sub-agents run together, each with a clean context and its kind's share of the tools", async () => {
  const [[research], [compute]] = [await requestsFor('Look'), await requestsFor('Add')];

  assert.is(research.messages.length, 2);
  assert.equal(offered(research), ['fetch_url', 'list_files', 'read_file']);
  assert.equal(offered(compute), ['list_files', 'read_file']);
});

test('short links keep their meaning on the way to a sub-agent and back', async () => {
  const { links, requests } = await run();
  const [, report, followed, far] = links.requests.at(-1).results;
  const child = requests.findLast(({ question }) => question.startsWith('Open ./A.'));

  assert.match(child.results[0], 'At /wiki/A');
  assert.match(report, /\[\.\/C is the link \S+\/other\/C\]/);
  assert.match(followed, 'At /wiki/B');
  assert.match(far, /\[http:\S+\]\nAt \/far0/);
});

test('a long reply is capped by kind, and keeps its answer', async () => {
  const [research, compute] = (await run()).pair.requests.at(-1).results;

  assert.ok(research.length > 2900 && research.length <= 3000);
  assert.ok(compute.length > 400 && compute.length <= 500);
  assert.match(compute, /FINAL ANSWER: 7$/);
});

test("a sub-agent's cost is its parent's, and its events are in its parent's trace", async () => {
  const { pair } = await run();

  assert.equal([pair.model_calls, pair.tool_calls, pair.tokens.input], [4, 2, 4000]);
  assert.equal(
    pair.trace.map(({ kind, sub_agent }) => `${sub_agent?.kind ?? 'own'} ${kind}`),
    [
      ...['own reply', 'research note', 'research reply', 'own tool'],
      ...['compute note', 'compute reply', 'own tool', 'own reply'],
    ],
  );
  assert.is(pair.trace[1].text, 'Task: Look');
});

test("a sub-agent reads its parent's files, writes only if allowed, and spawns nobody", async () => {
  const [given, attached, writing, spawning] = (await requestsFor('Keep out')).at(-1).results;
  const { sharing } = await run();
  const [, , reply, taken, absent] = sharing.requests.at(-1).results;

  assert.match(given, 'given');
  assert.match(attached, '7391');
  assert.match(writing, 'There is no tool write_file');
  assert.match(spawning, 'There is no tool spawn_sub_agent');
  assert.is(reply, 'Written');
  assert.match(taken, 'taken');
  assert.match(absent, /^Error/);
  assert.is(sharing.tool_errors, 3, "its own error, and its sub-agent's two");
});

test('a sub-agent that fails, or uses up its own budget, does not fail its parent', async () => {
  const { unlucky, endless } = await run();
  const [refused, cursed] = unlucky.requests.at(-1).results;

  assert.match(refused, /^Error: .*Flagged/);
  assert.match(cursed, /^Error: .*Oops/s);
  assert.equal(endless.requests.at(-1).results, ['Enough']);
  assert.equal([unlucky.answer, endless.answer, endless.tool_calls], ['42', '42', 1]);
});

test('a sub-agent that hangs is stopped at its timeout, and what a crashed one paid for counts', async () => {
  const plugin = fileURLToPath(new URL('../../../support/exit-plugin.js', import.meta.url));
  const { parent, report } = await runCases(
    {
      parent: {
        decide: turns(
          calls(spawn('compute', 'Hang')),
          calls(spawn('research', 'Die')),
          answers('42'),
        ),
        children: { Hang: () => NEVER, Die: turns(calls(read('no.txt')), calls(['exit', {}])) },
      },
    },
    {
      flags: [
        '--tools',
        'spawn_sub_agent,read_file,exit',
        '--plugin',
        plugin,
        '--sub-agent-timeout',
        '1',
      ],
    },
  );

  assert.match(parent.requests.at(-1).results[0], 'timed out after 1 s');
  assert.match(parent.warnings.join(), /A sub-agent timed out after 1 s.*A sub-agent crashed/);
  assert.equal([parent.answer, parent.model_calls, report.model_calls], ['42', 5, 5]);
  assert.is(parent.tool_errors, 3);
});

test('a parent that is killed finds its children again, and cancelling it cancels them', () =>
  withProject(tasks(1), async (project, model) => {
    let stuck = signal();
    let isStuck = true;
    model.decide = (request) => {
      if (isParent(request)) return delegates(spawn('compute', 'Slow'))(request);
      if (request.turn === 0) return look(1);
      stuck.give();
      return isStuck ? NEVER : says('Done');
    };
    const firstTurns = () => model.requests.filter(({ turn }) => turn === 0).length;

    const killed = project.startRun(FLAGS);
    await stuck.given;
    killed.child.kill('SIGKILL');
    await killed.ended;
    stuck = signal();
    const resumed = project.startRun(FLAGS);
    await stuck.given;
    assert.is(firstTurns(), 2);

    await project.lilith(['gaia', 'cancel', 'r1']);
    // The command ends only when no actor is at work, so the child's cancelled call counts.
    const { json } = await resumed.ended;
    assert.equal([json.tasks[0].status, json.model_calls], ['pending', 3]);
    isStuck = false;
    assert.is((await project.report(FLAGS)).correct, 1);
  }));

test('sub-agents are held to the cost cap, and go on from there when it is raised', () =>
  withProject(tasks(1), async (project, model) => {
    await project.write('lilith.yml', CENT_A_CALL);
    model.decide = (request) => {
      if (isParent(request)) {
        return delegates(spawn('compute', 'A'), spawn('compute', 'B'))(request);
      }
      return request.turn < 6 ? look(request.turn + 1) : says('Done');
    };

    const { json } = await project.run([...FLAGS, '--max-cost', '0.045']);
    assert.match(json.stopped_because, 'cost cap');
    assert.is(json.model_calls, model.requests.length);
    assert.ok([5, 6].includes(json.model_calls), `${json.model_calls} calls`);

    // Enough for all 16 calls only if none is counted twice.
    const report = await project.report([...FLAGS, '--max-cost', '0.155']);
    assert.equal([report.model_calls, model.requests.length], [16, 16]);
    const [scope] = await readdir(project.path('home/workspaces'));
    const folders = await readdir(project.path('home/workspaces', scope));
    assert.is(folders.length, 1, "only the parent's workspace stays");
  }));

function twoChildrenEach(request) {
  if (!isParent(request)) return says('21');
  const sum = request.results.reduce((total, result) => total + Number(result), 0);
  return request.turn > 0 ? answers(sum) : calls(spawn('compute', 'A'), spawn('research', 'B'));
}

/** Many more than there are slots, so that parents could starve their children. */
const PARENTS = process.env.FULL_SIZE ? 200 : 24;
const ALL_RIGHT = [PARENTS, 4 * PARENTS, 4 * PARENTS];

test('many parents with two children each finish at a concurrency of 4', () =>
  withProject(tasks(PARENTS), async (project, model) => {
    model.decide = twoChildrenEach;

    const report = await project.report([...FLAGS, '--concurrency', '4']);

    assert.equal([report.correct, report.model_calls, model.requests.length], ALL_RIGHT);
  }));

testWithNats(test)('they finish on a cluster too', () =>
  withCluster(tasks(PARENTS), async ({ cluster, model }) => {
    model.decide = twoChildrenEach;
    await cluster.node(['--data', 'data', '--concurrency', '4']);

    const report = await cluster.request({ tools: ['spawn_sub_agent'], heuristics: false });

    assert.equal([report.correct, report.model_calls, model.requests.length], ALL_RIGHT);
  }),
);

test.run();
