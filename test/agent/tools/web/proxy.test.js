import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sendJson, withServer } from '../../../support/server.js';
import { withWebProxy } from '../../../support/web-proxy.js';
import { failureOf, send, toolOf } from './support.js';

const addresses = {
  'public.test': '93.184.216.34',
  'office.test': '10.0.0.7',
  'near.test': '127.0.0.1',
};

function serve({ url, headers }, response) {
  const { pathname, searchParams } = new URL(url, 'http://site.test');
  if (pathname === '/go') {
    return response.writeHead(302, { location: searchParams.get('to') }).end();
  }
  if (pathname === '/search') return sendJson(response, 200, { results: [{ title: 'Tides' }] });
  send(response, 'text/plain', `Page of ${headers.host}`);
}

function behindProxy(allowHosts, use) {
  const tool = toolOf('fetch_url', { allowHosts });
  return withServer(serve, (site) =>
    withWebProxy({ site, addresses }, (proxy) =>
      use({ ...proxy, site, read: (url) => tool({ url }) }),
    ),
  );
}

test('pages and searches go through the proxy, whether or not their names resolve here', () =>
  behindProxy([], async ({ read, heard }) => {
    const search = toolOf('web_search', { search: [{ provider: 'searxng', url: 'http://searx' }] });

    assert.is(await read('http://far.test/go?to=//public.test/'), 'Page of public.test');
    assert.is(await search({ query: 'tide' }), '1. Tides');
    assert.equal(heard, [
      'GET http://far.test/go?to=//public.test/',
      'GET http://public.test/',
      'GET http://searx/search?q=tide&format=json',
    ]);
  }));

test('the proxy never hears of a private address or a local name, even after a redirect', () =>
  behindProxy([], async ({ read, heard }) => {
    const hosts =
      '10.0.0.7 0xa000007 [fd00::7] office.test OFFICE.test. wiki wiki. nas.local db.internal..';
    for (const host of hosts.split(' ')) {
      for (const url of [`http://${host}`, `https://${host}`, `http://far.test/go?to=//${host}`]) {
        assert.match(await failureOf(read(url)), 'is a private address', url);
      }
    }
    assert.equal(
      heard.filter((line) => !line.startsWith('GET http://far.test/go')),
      [],
    );
  }));

test('an allowed host takes the proxy unless it is loopback or in NO_PROXY, which allows nothing', () =>
  behindProxy(['wiki', 'near.test', '127.0.0.1'], async ({ read, heard, site }) => {
    process.env.NO_PROXY = 'near.test';
    const near = site.replace('127.0.0.1', 'near.test');

    for (const url of ['http://wiki', near, site]) assert.match(await read(url), 'Page of');
    assert.match(await failureOf(toolOf('fetch_url')({ url: near })), 'is a private address');
    assert.equal(heard, ['GET http://wiki/']);
  }));

test('a proxy that refuses or cannot be used is named as the cause, without its password', () =>
  behindProxy([], async ({ read, heard, url }) => {
    const failures = [];
    for (const proxy of [url.replace('ada:', 'eve:'), url.replace('http:', 'socks5:')]) {
      process.env.HTTP_PROXY = process.env.HTTPS_PROXY = proxy;
      failures.push(await failureOf(read('http://far.test')), await failureOf(read('far.test')));
    }

    for (const failure of failures.slice(0, 2)) assert.match(failure, /through the proxy.*407/);
    assert.match(failures[3], 'HTTPS_PROXY must be');
    assert.not.match(failures.join(), /eve|ada|word/);
    assert.equal(heard, ['GET http://far.test/', 'CONNECT far.test:443']);
  }));

test.run();
