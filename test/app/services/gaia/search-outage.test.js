import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sendJson, withServer } from '../../../support/server.js';
import { answers, calls, says, turns } from '../../support/model.js';
import { tasks, withProject } from '../../support/project.js';

const FLAGS = ['--concurrency', '1', '--tools', 'web_search,spawn_sub_agent'];
const HITS = {
  results: [{ title: 'Tides', url: 'https://site.test/', content: 'The code is 42.' }],
};

const search = (query) => calls(['web_search', { query }]);
const byEvidence = ({ results }) => answers(results.join().includes('code is') ? '42' : 'unknown');

const AGENTS = {
  Q1: turns(answers('42')),
  Q2: turns(search('tides'), byEvidence),
  Q3: turns(calls(['spawn_sub_agent', { kind: 'research', task: 'Look' }]), byEvidence),
  Look: turns(search('tides'), ({ results }) => says(results.join())),
};

test("a search outage leaves tasks pending, a sub-agent's too, and the run resumes at the search", () => {
  let isDown = true;
  const serve = (_, response) =>
    isDown ? sendJson(response, 429, {}, { 'retry-after': '0' }) : sendJson(response, 200, HITS);
  return withServer(serve, (url) =>
    withProject(tasks(3), async (project, model) => {
      await project.write('home/lilith.yml', `search: [{ provider: tavily, url: '${url}' }]`);
      model.decide = (request) => {
        const reply = AGENTS[request.question](request);
        return typeof reply === 'function' ? reply(request) : reply;
      };

      const { code, json } = await project.run(FLAGS);

      const statuses = json.tasks.map(({ status }) => status);
      assert.equal([code, statuses], [1, ['answered', 'pending', 'pending']]);
      assert.match(json.stopped_because, /search is unavailable.*HTTP 429.*TAVILY_API_KEY/);
      assert.not.ok(model.reflections.some(({ question }) => /Q[23]/.test(question)));

      const alone = await project.lilith(['tool', 'run', 'web_search', '{"query": "tides"}']);
      assert.is(alone.code, 1);
      assert.match(alone.stdout, /^Error: .*HTTP 429/);

      isDown = false;
      assert.is((await project.report(FLAGS)).correct, 3);
      assert.is(model.requests.length, 7, 'no model call is made twice');
    }),
  );
});

test.run();
