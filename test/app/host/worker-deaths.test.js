import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertUndisturbed, solveMarkTask, PLUGIN, withMarkTasks } from '../support/mark-tasks.js';
import { fails, says } from '../support/model.js';
import { signal } from '../support/project.js';

const DEATHS = 20;
const DYING_WORKER = new URL('../support/dying-worker.js', import.meta.url);
const ASK_AGAIN = fails(503, { message: 'Ask again' }, { 'retry-after': '0' });

test('twenty worker threads that die change no answer, and repeat no write', () =>
  withMarkTasks(async (project, model) => {
    const fatal = new Set(
      Array.from({ length: DEATHS }, (_, index) => `Q${index + 1} ${1 + (index % 5)}`),
    );
    const furthest = new Map();
    let dying;
    model.decide = (request) => {
      const question = request.question.split('\n')[0];
      // A turn is asked for only once the one before it is journaled.
      if (request.turn < furthest.get(question)) model.complaints.push(`${question} went back`);
      furthest.set(question, request.turn);

      const call = `${question} ${request.turn}`;
      if (dying?.call === call) {
        dying.give();
        dying = undefined;
      }
      if (!fatal.has(call)) return solveMarkTask(request);
      // Two fatal replies to one thread would be one death, so the second waits for the restart.
      if (dying) return dying.given.then(() => ASK_AGAIN);
      fatal.delete(call);
      dying = { call, ...signal() };
      return says('DIE');
    };
    const env = { NODE_OPTIONS: `--import ${DYING_WORKER}` };

    const { json, stderr } = await project.run([...PLUGIN, '--concurrency', '2'], { env });

    assert.is(fatal.size, 0);
    assert.ok(stderr.match(/The worker thread died/g).length >= DEATHS);
    await assertUndisturbed(project, json);
  }));

test.run();
