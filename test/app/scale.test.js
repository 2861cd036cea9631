import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sharedPath, testWithShared } from '../support/shared.js';
import { tasks, withProject } from './support/project.js';
import { LONG_FILE, readsLines } from './team/support.js';

/** The store's size over its steps, each of which reads 2 KB. */
async function bytesPerStep(steps, count) {
  let bytes;
  await withProject(tasks(count, { file_name: 'long.txt' }), async (project, model) => {
    await project.write('data/long.txt', LONG_FILE);
    model.decide = readsLines(steps);
    const report = await project.report(['--max-tool-calls', '200', '--concurrency', '1']);
    assert.ok(report.tasks.every(({ tool_calls }) => tool_calls === steps));
    bytes = (await stat(project.path('home/store/lilith.mdb'))).size;
  });
  return bytes / (steps * count);
}

test('a step takes at most 1.5 times the disk in a task of 100 steps that it does in one of 10', async () => {
  const [short, long] = await Promise.all([bytesPerStep(10, 10), bytesPerStep(100, 1)]);

  assert.ok(short > 2000 && long < 1.5 * short, `${short} and ${long} bytes a step`);
});

testWithShared(test, 'data/open-questions')(
  '200 real questions survive a model that fails one call in ten',
  () =>
    withProject([], async (project) => {
      const referee = spawn(process.execPath, [
        sharedPath('tools/scripted-model.mjs'),
        '--fail-rate',
        '0.1',
      ]);
      try {
        const url = String((await once(referee.stdout, 'data'))[0]).trim();
        const args = [
          'gaia',
          'run',
          sharedPath('data/open-questions'),
          '--concurrency',
          '50',
          '--workers',
          '1',
          '--no-learn',
          '--json',
        ];

        const { json } = await project.lilith(args, { env: { OPENAI_BASE_URL: url } });

        const stats = await (await fetch(`${url}/stats`)).json();
        assert.is(json.tasks.filter(({ status }) => status === 'answered').length, 200);
        assert.ok(stats.injectedFailures > 0);
        assert.is(stats.badRequests, 0);
      } finally {
        referee.kill();
      }
    }),
);

test.run();
