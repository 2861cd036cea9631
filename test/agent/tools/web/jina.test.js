import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { PageReader } from '../../../../dist/agent/tools/web/page/reader.js';
import { sendJson, withServer } from '../../../support/server.js';
import { failureOf, NEVER, send, toolOf } from './support.js';

const CONTENT = `${'Advertisement\n\n'.repeat(20)}The tide turns at noon.`;
const PAGE = { data: { title: 'Tides', content: CONTENT } };

/** One server plays Jina, under /jina, and the site. */
function withJina([status, body], use) {
  const calls = [];
  const serve = (request, response) => {
    if (!request.url.startsWith('/jina/')) return send(response, 'text/plain', 'direct');
    calls.push({ path: request.url, authorization: request.headers.authorization });
    sendJson(response, status, body);
  };
  return withServer(serve, (url) => use({ url, calls, jina: { url: `${url}/jina/`, key: 'abc' } }));
}

/** Takes the loopback site for a public one, so that no test names an outside address. */
function publicReader(jina) {
  const reader = new PageReader({ allowHosts: [], search: [], jina }, () => true);
  return (url, full = false) => reader.read({ url, full, offset: 0, maxChars: 50 }, NEVER);
}

test("Jina's text loses its noise before it is cut to length", () =>
  withJina([200, PAGE], async ({ url, calls, jina }) => {
    assert.is(await publicReader(jina)(`${url}/a?b=c`), '# Tides\n\nThe tide turns at noon.');
    assert.equal(calls, [{ path: `/jina/${url}/a?b=c`, authorization: 'Bearer abc' }]);
  }));

test('when Jina fails, the page is read directly', async () => {
  const warned = { data: { ...PAGE.data, warning: 'Target URL returned error 403: Forbidden' } };
  const empty = { data: { content: ' ' } };
  for (const reply of [
    [451, {}],
    [429, {}],
    [200, warned],
    [200, empty],
    [200, 'text'],
  ]) {
    await withJina(reply, async ({ url, calls, jina }) => {
      assert.is(await publicReader(jina)(url), 'direct');
      assert.is(calls.length, 1);
    });
  }
});

test('the whole body, and pages past the keyless rate limit, are read directly', () =>
  withJina([200, PAGE], async ({ url, calls, jina }) => {
    const read = publicReader({ url: jina.url });
    assert.is(await read(url, true), 'direct');
    const texts = await Promise.all(Array.from({ length: 21 }, () => read(url)));
    assert.is(texts.filter((text) => text === 'direct').length, 1);
    assert.is(calls.length, 20);
  }));

test('Jina never learns of a private URL, even an allowed one', () =>
  withJina([200, PAGE], async ({ url, calls, jina }) => {
    assert.match(await failureOf(toolOf('fetch_url', { jina })({ url })), 'private address');
    assert.is(await toolOf('fetch_url', { jina, allowHosts: ['127.0.0.1'] })({ url }), 'direct');
    assert.equal(calls, []);
  }));

test.run();
