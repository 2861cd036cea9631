import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkClaims } from '../../../dist/actors/compactor/ledger.js';
import { withOriginalCalls } from '../../../dist/agent/loop/recall.js';
import { View } from '../../../dist/agent/loop/view.js';

test('a fact from a recalled result names the page that it first came from', () => {
  const view = new View([{ role: 'user', text: 'The question' }]);
  const add = (id, name, args) =>
    view.add(
      { role: 'assistant', text: '', calls: [{ id, name, arguments: JSON.stringify(args) }] },
      ['The code is 7391'],
    );
  add('first', 'fetch_url', { url: 'https://example.org/' });
  add('again', 'recall_result', { call: 'first' });

  const { calls } = withOriginalCalls(view, view.history[1]);
  const [{ tool, call, source }] = checkClaims([{ fact: 'The code', quote: '7391' }], calls);

  assert.equal([tool, call, source], ['fetch_url', 'first', 'https://example.org/']);
});

test.run();
