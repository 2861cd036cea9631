import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { healthOf, readLibrary } from '../../../../dist/app/services/heuristics/library.js';
import { EmbeddedBackend } from '../../../../dist/runtime/embedded/backend.js';
import { answers, calls, fails, says } from '../../support/model.js';
import { CENT_A_CALL, signal, tasks, withProject } from '../../support/project.js';

const HARMFUL = { id: 'harmful', rule: 'Guess at once.', keywords: ['tide'] };
const HELPFUL = { id: 'helpful', rule: 'Read the ledger twice.', keywords: ['账本'] };
const QUICK = ['--tools', 'list_files', '--concurrency', '1'];

const proposes = (...rules) =>
  says(JSON.stringify({ rules: rules.map((rule) => ({ rule, keywords: ['harbour'] })) }));

async function ownRules(project) {
  const backend = await EmbeddedBackend.open(project.path('home/store'));
  const rules = await readLibrary(backend).finally(() => backend.close());
  return rules.filter(({ origin }) => origin !== 'starting');
}

test('a harmful rule retires and a helpful one rises, and no task counts twice', () => {
  const rows = tasks(12, (n) => ({
    Question: n % 2 ? `Which tide, Q${n}?` : `账本上是什么？Q${n}`,
  }));
  return withProject(rows, async (project, model) => {
    model.decide = ({ question, turn }) => {
      if (question.includes('Q12') && turn === 0) return calls(['list_files', { path: 'nowhere' }]);
      const isRight = question.includes('tide')
        ? !question.includes(HARMFUL.rule)
        : question.includes(HELPFUL.rule);
      return answers(isRight ? '42' : '7');
    };
    await project.write('rules.json', JSON.stringify([HARMFUL, HELPFUL]));
    assert.is((await project.lilith(['heuristics', 'import', 'rules.json'])).code, 0);

    const first = await project.report([...QUICK, '--repeat', '2']);
    assert.equal(first.tasks[0].heuristics, ['harmful']);
    assert.equal((await project.detail('t2')).heuristics, ['helpful']);
    assert.is(first.correct, 6, 'the run keeps its frozen set after the rule has retired');
    assert.is(model.reflections.length, 12);

    const before = await ownRules(project);
    const health = healthOf(before);
    const [helpful, harmful] = [health.rules[0], health.rules.at(-1)];
    assert.equal([harmful.id, harmful.status, harmful.times_hurt], ['harmful', 'retired', 5]);
    assert.equal(
      [helpful.id, helpful.times_helped],
      ['helpful', 5],
      'a task whose tools all failed moves none',
    );
    assert.ok(harmful.confidence < 0.3 && helpful.confidence > 0.65);

    const forced = await project.report([...QUICK, '--force']);
    assert.is(forced.correct, 12);
    assert.is(forced.settings.heuristics.rules, first.settings.heuristics.rules - 1);
    assert.equal(await ownRules(project), before);
  });
});

test('a run learns under its cost cap, keeps answers out of rules, and resumes with its own set', () => {
  const rows = tasks(4, (n) => ({ Question: `Which harbour, Q${n}?`, 'Final answer': 'Penwick' }));
  return withProject(rows, async (project, model) => {
    const sound = 'Compare the charts before choosing.';
    const reflecting = signal();
    model.decide = async ({ question }) => {
      // Otherwise the later tasks could spend the cap before the first reflection begins.
      if (!question.includes('Q1')) await reflecting.given;
      return answers('Oldquay');
    };
    model.reflect = () => {
      reflecting.give();
      return proposes(sound, 'Never say OLD QUAY.');
    };
    await project.write('lilith.yml', CENT_A_CALL);
    const command = ['gaia', 'run', 'data', '--workers', '1', '--json', ...QUICK];

    const { json: capped } = await project.lilith([...command, '--max-cost', '0.025']);
    assert.not.ok(capped.finished);
    assert.is(capped.model_calls, model.requests.length + model.reflections.length);
    assert.ok(capped.model_calls <= 4, 'the cap, and one call of each kind in flight');
    assert.is(capped.learning.cost_usd, model.reflections.length / 100);
    assert.not.match(JSON.stringify(model.reflections[0]), /Penwick|"tools"/);
    const learned = await ownRules(project);
    assert.equal(
      learned.map(({ rule, source_task_id, success }) => [rule, source_task_id, success]),
      [[sound, 't1', false]],
    );

    model.reflect = () => fails(401, { message: 'Incorrect API key provided.' });
    const { code, json: resumed } = await project.lilith([...command, '--max-cost', '9']);
    assert.equal([code, resumed.run_id, resumed.finished], [0, capped.run_id, true]);
    assert.equal(resumed.settings, capped.settings);
    assert.ok(resumed.tasks.every(({ heuristics }) => heuristics.length === 0));
    assert.match(resumed.learning.last_error, 'key');

    const again = await project.lilith(command.filter((flag) => flag !== '--json'));
    assert.match(again.stdout, "Withheld 1 rule learned from this run's own tasks.");
    assert.not.ok(model.requests.some(({ question }) => question.includes(sound)));

    model.reflections = [];
    await project.write('pinned.json', JSON.stringify(learned));
    const pinned = await project.report([...QUICK, '--heuristics', 'pinned.json', '--no-learn']);
    const [own, other] = pinned.tasks.map(({ heuristics }) => heuristics);
    assert.equal([own, other], [[], [learned[0].id]]);
    assert.equal([model.reflections, await ownRules(project)], [[], learned]);
    assert.match(pinned.label, 'tuned on these tasks');
  });
});

test.run();
