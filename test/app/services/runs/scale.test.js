import { readFile, stat } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  API_NAMES,
  environmentFor,
  withStrictProvider,
} from '../../../support/providers/provider.js';
import { sharedPath, testWithShared } from '../../../support/shared.js';
import { answers, calls, turns } from '../../support/model.js';
import { tasks, withProject } from '../../support/project.js';
import { LONG_FILE, readsLines } from '../gaia/team/support.js';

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

const QUESTIONS = 200;
/** The APIs share the questions out. With `FULL_SIZE=1`, each gets them all. */
const isShareOf = (place) => (_, index) =>
  process.env.FULL_SIZE || index % API_NAMES.length === place;

function assertSurvivesFaults(api, rows) {
  return withProject(rows, (project) =>
    withStrictProvider({ failRate: 0.1 }, async (provider) => {
      provider.decide = turns(calls(['list_files', {}]), answers('42'));

      const report = await project.report(['--concurrency', '50', '--no-learn'], {
        env: environmentFor(provider, api),
      });

      assert.is(report.tasks.filter(({ answer }) => answer === '42').length, rows.length, api);
      assert.is(new Set(provider.faults).size, 5, 'a kind of fault never came');
      assert.equal([provider.repeats, provider.reasoning.dropped], [0, 0], api);
    }),
  );
}

testWithShared(test, 'data/open-questions')(
  '200 real questions survive a provider that fails one call in ten, on each API',
  async () => {
    const lines = await readFile(sharedPath('data/open-questions/metadata.jsonl'), 'utf8');
    const all = lines
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.is(all.length, QUESTIONS);

    await Promise.all(
      API_NAMES.map((api, place) => assertSurvivesFaults(api, all.filter(isShareOf(place)))),
    );
  },
);

test.run();
