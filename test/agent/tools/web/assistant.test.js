import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assistantWebTools, webTools } from '../../../../dist/agent/tools/web/index.js';
import { withServer } from '../../../support/server.js';
import { agentWith } from '../support.js';
import { page, send } from './support.js';

const SETTINGS = { allowHosts: ['127.0.0.1'], search: [] };
const PAGE = page(`<nav class=x>Menu <b class=x>bar</b></nav><p>Prose</p>
  <table id=t><tr><th>Tea<th>Price<tr><td>Green<td>5<tr><td>Black<td>4</table>`);

test("only the assistant's fetch_url takes a selector, and may read about GAIA", () =>
  withServer(
    (_, response) => send(response, 'text/html', PAGE),
    async (site) => {
      const url = `${site}/gaia-benchmark/results`;
      const fetchUrl = (args) =>
        agentWith(assistantWebTools(SETTINGS)).call('fetch_url', { url, ...args });

      assert.is(await fetchUrl({ selector: '.x' }), 'Menu **bar**');
      assert.match(await fetchUrl({ selector: '#t' }), /^\| Tea \| Price[^]*Black \| 4 \|$/);
      assert.match(await fetchUrl({ selector: 'p', max_length: 3 }), /^Pro\n.*\n.*offset=3/);
      assert.match(await fetchUrl({ selector: '#none' }), 'Nothing on the page matches');
      assert.match(await fetchUrl({ selector: 'p[' }), 'not a valid CSS selector');
      assert.match(await agentWith(webTools(SETTINGS)).call('fetch_url', { url }), 'Blocked');
      assert.not.ok(webTools(SETTINGS)[1].input.shape.selector);
    },
  ));

test.run();
