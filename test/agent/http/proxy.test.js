import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { proxyFor } from '../../../dist/agent/http/proxy.js';

const PROXY = 'http://proxy.test:3128/';
const BOTH = { HTTPS_PROXY: PROXY, HTTP_PROXY: PROXY };

const chosen = (url, variables) => proxyFor(new URL(url), variables)?.href;

test('each scheme has its own variable, in either letter case, with or without http://', () => {
  assert.is(chosen('https://a.test', { HTTPS_PROXY: PROXY }), PROXY);
  assert.is(chosen('https://a.test', { https_proxy: ' proxy.test:3128 ' }), PROXY);
  assert.is(chosen('http://a.test', { HTTP_PROXY: PROXY }), PROXY);
  assert.is(chosen('http://a.test', { HTTPS_PROXY: PROXY }), undefined);
});

test('NO_PROXY takes domains, ports, addresses and ranges', () => {
  const NO_PROXY = 'Corp.test, .lab.test *.dev.test,one.test:8443,10.0.0.0/8,[fd00::1],9.9.9.9/x,';
  const direct = ['corp.test', 'a.corp.test', 'lab.test', 'a.dev.test', 'one.test:8443'];
  const proxied = ['notcorp.test', 'one.test', '11.0.0.1', '[fd00::2]', '9.9.9.9'];
  const route = (host) => chosen(`https://${host}`, { ...BOTH, NO_PROXY });

  for (const host of [...direct, '10.2.3.4', '[fd00::1]']) assert.is(route(host), undefined, host);
  for (const host of proxied) assert.is(route(host), PROXY, host);
  assert.is(chosen('https://a.test', { ...BOTH, no_proxy: '*' }), undefined);
});

test("this machine's own servers are always reached directly", () => {
  for (const host of ['localhost:8080', '127.0.0.2', '[::1]']) {
    assert.is(chosen(`http://${host}`, BOTH), undefined, host);
  }
});

test('a proxy of another kind is refused by name, without its password', () => {
  assert.throws(
    () => chosen('https://a.test', { HTTPS_PROXY: 'socks5://me:secret@proxy.test' }),
    (error) => error.message === 'HTTPS_PROXY must be an http:// or https:// address.',
  );
});

test.run();
