import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { measure, wrongAnswerIn } from '../../../dist/scripts/bench/overhead/measure.js';
import { Referee } from '../../../dist/scripts/bench/overhead/referee.js';
import { chartOf } from '../../../dist/scripts/bench/overhead/views/chart.js';
import { fillPage } from '../../../dist/scripts/bench/overhead/views/docs.js';
import { missedRequirements } from '../../../dist/scripts/bench/overhead/requirements.js';
import { SCENARIOS } from '../../../dist/scripts/bench/overhead/scenarios.js';
import { launchTree } from '../../../dist/scripts/bench/overhead/launch.js';
import { notesScript } from '../../../dist/scripts/bench/overhead/workload.js';
import { withFolder } from '../../support/folder.js';

const JOB = { tasks: 2, reads: 2, concurrency: 2, latencyMs: 1 };
const EQUIPMENT = { peerFolder: 'unused', nodeOptions: [] };
const QUESTION = { role: 'user', content: 'Read the notes of case 0.' };

function resultsOf(runs) {
  return { machine: 'A machine', peers: {}, scenarios: { cpu: runs } };
}

async function faultAfter(...conversations) {
  const referee = new Referee({ ...JOB, latencyMs: 0 }, notesScript(JOB), true);
  const url = await referee.listen();
  for (const messages of conversations) {
    const body = JSON.stringify({ messages, tools: [{}] });
    const replied = fetch(`${url}/chat/completions`, { method: 'POST', body });
    await (await replied).text();
  }
  referee.close();
  return referee.fault();
}

test('the real command and a peer are measured, and their figures reach the page and the chart', async () => {
  const runs = [await measure('lilith', JOB, EQUIPMENT), await measure('http', JOB, EQUIPMENT)];
  assert.ok(runs.every(({ cpuMs, peakBytes }) => cpuMs > 0 && peakBytes > 0));
  assert.equal(
    runs.map(({ storeBytes }) => storeBytes > 0),
    [true, false],
  );

  const page = fillPage('Kept.\n<!-- bench:cpu -->Stale.<!-- end -->', resultsOf(runs));
  assert.match(page, /^Kept\.\n[^]*\| Lilith +\| [\d,.]+ /);
  assert.not.match(page, 'Stale.');
  assert.match(chartOf(resultsOf(runs)), '>Bare HTTP loop</text>');
});

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('the research task gets the right text from every page, document and program', async () => {
  const job = { ...SCENARIOS.research.job, tasks: 1, concurrency: 1 };

  assert.is((await measure('lilith-defaults', job, EQUIPMENT)).job.reads, 8);
});

onLinux('the CPU of a process that outlives its parent is counted', () =>
  withFolder({}, async (folder) => {
    const spin = 'import time\nwhile time.process_time() < 0.2: pass';

    const { cpuMs } = await launchTree(['sh', '-c', `python3 -c '${spin}' &`], folder).ended;

    assert.ok(cpuMs > 150, `${cpuMs} ms`);
  }),
);

test('a run fails if it skips a read, makes too few requests or answers wrongly', async () => {
  const unread = [QUESTION, { role: 'tool', content: 'Error: no such file.' }];
  assert.match(await faultAfter([QUESTION], unread), 'Request 2 of task 0 lacks what read_file');
  assert.is(await faultAfter([QUESTION]), '1 requests came for 6 steps');

  const tasks = [
    { task_id: '0', answer: '1000000' },
    { task_id: '1', answer: '1000000' },
  ];
  assert.is(wrongAnswerIn(JSON.stringify({ tasks }), JOB), 'Task 1 answered "1000000"');
});

test('a figure that falls short of its requirement fails the benchmark', () => {
  const against = (cpuMs) =>
    resultsOf([
      { contender: 'lilith', job: SCENARIOS.cpu.job, cpuMs: 1000 },
      { contender: 'langgraph-sqlite', job: SCENARIOS.cpu.job, cpuMs },
    ]);
  assert.equal(missedRequirements(against(3900)), [
    'CPU a step, against LangGraph with SQLite: 0.256 times, and the limit is 0.25.',
  ]);
  assert.equal(missedRequirements(against(4000)), []);
});

test.run();
