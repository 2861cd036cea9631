import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { serviceOf } from '../../../../dist/app/services/cluster/status.js';
import { Health } from '../../../../dist/app/services/node/health.js';

const NEEDS = ['the tool web_search', 'the tool read_file'];

/** Whether a node that has met this suspension takes the tasks of a run with each tool. */
function servesAfter(reason) {
  const health = new Health(() => {});
  health.noteSuspension({ reason, message: 'The quota is spent.' });
  const node = { id: 'n1', serving: ['coordinator'], offers: NEEDS, ...health.fitness };
  const service = (need) => serviceOf({ role: 'coordinator', depth: 0, needs: [need] }, [node]);
  return NEEDS.map((need) => service(need).served_by.length > 0);
}

test('a node whose search is out of quota leaves only the runs that may search', () => {
  assert.equal(servesAfter('search'), [false, true]);
  assert.equal(servesAfter('credit'), [false, false]);
  assert.equal(servesAfter('outage'), [true, true]);
});

test.run();
