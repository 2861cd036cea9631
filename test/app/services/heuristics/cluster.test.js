import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testWithNats } from '../../../support/nats.js';
import { withCluster } from '../../support/cluster.js';
import { answers, says } from '../../support/model.js';
import { tasks } from '../../support/project.js';

const RULES = ['Compare the charts first.', 'Prefer forty-two to any other.'];
const ROWS = tasks(2, (number) => ({ Question: `Which harbour, Q${number}?` }));

testWithNats(test)(
  'a cluster applies its library, learns into it, and pins a file only from under --data',
  () =>
    withCluster(ROWS, async ({ cluster, project, model }) => {
      model.reflect = () =>
        says(JSON.stringify({ rules: RULES.map((rule) => ({ rule, keywords: ['harbour'] })) }));
      model.decide = ({ question }) => answers(question.includes('the charts') ? '42' : '7');
      await project.write('mine.json', '[{"id": "mine", "rule": "Take care."}]');
      await project.write('data/pinned.json', '[{"id": "pinned", "rule": "Be brief."}]');
      const imported = await cluster.lilith(['heuristics', 'import', 'mine.json']);
      assert.is(imported.json.added, 1, 'an import needs no node');
      await cluster.node(['--data', 'data']);

      const learned = await cluster.request({ run_id: 'a' });
      assert.equal([learned.tasks[0].heuristics, learned.learning.reflected], [['mine'], 2]);
      assert.is(learned.learning.refused, 2, 'the true answer is 42');

      const pinned = await cluster.request({
        run_id: 'b',
        heuristics: 'pinned.json',
        learn: false,
      });
      assert.equal(pinned.tasks[0].heuristics, ['pinned']);
      assert.match(model.requests.at(-1).question, 'Be brief.');
      await project.write('data/pinned.json', '["Something else."]');
      const changed = await cluster.request({
        run_id: 'b',
        heuristics: 'pinned.json',
        learn: false,
      });
      assert.match(changed.error, /cannot be resumed.*--heuristics/s);
      const off = await cluster.request({ run_id: 'c', heuristics: false });
      assert.equal([off.settings.heuristics, model.reflections.length], [null, 2]);
      assert.match((await cluster.request({ heuristics: '../mine.json' })).error, 'under the node');

      const { json: rules } = await cluster.lilith(['heuristics', 'export']);
      assert.is(rules.find(({ id }) => id === 'mine').times_hurt, 2);
      assert.is(rules.filter(({ origin }) => origin === 'learned').length, 1);
      const resumed = await cluster.request({ run_id: 'a' });
      assert.equal(resumed.settings, learned.settings);

      const again = await cluster.request({ run_id: 'd' });
      assert.equal([again.correct, again.label, again.settings.heuristics.withheld], [0, null, 1]);
      const tuned = await cluster.request({ run_id: 'e', heuristics: 'library' });
      assert.is(tuned.correct, 1, 'no task is given the rule that it wrote');
      assert.match(tuned.label, 'tuned on these tasks');
      const { run_id, differences } = tuned.since_last_run;
      const { id } = rules.find(({ origin }) => origin === 'learned');
      assert.equal(
        [run_id, differences.at(-1)],
        ['d', { name: 'tasks.heuristics', a: [], b: [id] }],
      );
      assert.ok(differences.some(({ name }) => name === 'heuristics.tuned'));
      assert.match((await cluster.request({ run_id: 'e' })).error, 'was --heuristics library');
    }),
);

test.run();
