import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { transfer } from '../../../../dist/agent/tools/web/net/transfer.js';
import { excerpt } from '../../../../dist/agent/tools/web/page/excerpt.js';
import { withServer } from '../../../support/server.js';
import { zip } from '../files/documents.js';
import { failureOf, NEVER, page, prose, send, toolOf } from './support.js';

const fetchUrl = toolOf('fetch_url', { allowHosts: ['127.0.0.1'] });

function fetchBody(type, body, input, headers) {
  return withServer(
    (request, response) => send(response, type, body, headers),
    (url) => fetchUrl({ url, ...input }),
  );
}

function redirect(response, location, headers) {
  response.writeHead(302, { location, ...headers }).end();
}

test('a page comes back as its main text, or whole with full', async () => {
  const html = page(`<nav><a href="/">Front door</a></nav><article>${prose('moss', 9)}</article>`);
  const main = await fetchBody('text/html', html);
  assert.match(main, /^# Survey\n\nThe survey of moss/);
  assert.not.match(main, 'Front door');
  assert.match(await fetchBody('text/html', html, { full: true }), 'Front door');
});

test('JSON and plain text come back untouched', async () => {
  const json = '{"id": 12345678901234567890,\n\n\n "html": "<meta charset=gbk><b>é</b>"}';
  assert.is(await fetchBody('application/ld+json', json), json);
  const text = 'Advertisement\r\n\r\n\r\n  a_b *c*\r\n';
  assert.is(await fetchBody('text/plain', text), text);
});

test('a PDF is read even when the server calls it something else', async () => {
  const pdf = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 43>> stream
BT /F 12 Tf 20 200 Td (Tide tables) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`;
  const text = await fetchBody('text/html', pdf);
  assert.match(text, 'Tide tables');
  assert.not.match(text, 'endobj');
});

test('an image, or a page with no text, is an error that says so', async () => {
  assert.match(await failureOf(fetchBody('image/png', 'x')), 'is image/png');
  assert.match(await failureOf(fetchBody('text/html', page(''))), 'has no text');
  assert.match(await fetchBody('text/html', page('<script>a()</script>')), 'needs JavaScript');
  const moved = page('', '<meta http-equiv="Refresh" content="0; URL=/new">');
  assert.match(await failureOf(fetchBody('text/html', moved)), 'only leads to: /new');
  const told = page('Moved.', '<meta http-equiv="Refresh" content="0; URL=/new">');
  assert.match(await fetchBody('text/html', told), /redirects to http:\S+\/new\]/);
});

test('find gives a number that stands alone before those that only hold its digits', async () => {
  const text = ['Built 1875', 'Height 75', 'Berth 750'].join(` ${'sea '.repeat(200)}`);
  const found = await fetchBody('text/plain', text, { find: '75' });
  assert.match(found, /^\[1 match .* besides 2 inside longer numbers[^]*Height 75/);
  assert.not.match(found, /1875|750/);
  assert.match(await fetchBody('text/plain', text, { find: '187' }), 'Built 1875');
});

test('the encoding comes from the caller, else the header, else the page', async () => {
  const gbk = (head) => Buffer.from(page('<p>\xd6\xd0\xce\xc4</p>', head), 'latin1');
  const wrong = gbk('<meta charset="utf-8">');
  assert.match(await fetchBody(undefined, gbk('<meta charset="gbk">')), '中文');
  assert.match(await fetchBody('text/html; charset="GBK"', wrong), '中文');
  assert.match(await fetchBody('text/html; charset=utf-8', wrong, { encoding: 'gbk' }), '中文');
  assert.match(await fetchBody('text/html', wrong), 'Pass the right encoding');
  assert.match(await failureOf(fetchBody('text/html', wrong, { encoding: 'x' })), 'Unknown enc');
});

test('UTF-8 that is served as Latin-1 is read as UTF-8, and real Latin-1 as Latin-1', async () => {
  for (const encoding of ['utf8', 'latin1']) {
    const body = Buffer.from('Müller', encoding);
    assert.is(await fetchBody('text/plain; charset=ISO-8859-1', body), 'Müller');
  }
});

test('one undecodable letter in a long page is pointed out, and XML may declare its own', async () => {
  const latin1 = (text) => Buffer.from(text, 'latin1');
  const long = latin1(page(`${prose('moss', 50)}<p>It was Müller.</p>`));
  assert.match(await fetchBody('text/html', long), 'Pass the right encoding');
  const xml = '<?xml version="1.0" encoding="ISO-8859-1"?><name>Müller</name>';
  assert.is(await fetchBody('application/xml', latin1(xml)), xml);
});

test("a zip's members are read by the address that its listing gives", () => {
  const archive = zip({ 'old logs/inner.zip': zip({ 'tide.txt': 'High at noon.' }) });
  return withServer(
    (request, response) => send(response, 'application/zip', archive),
    async (root) => {
      const member = (listing, name) => /Read one as (.+)NAME/.exec(listing)[1] + name;
      const outer = await fetchUrl({ url: `${root}/get?id=1` });
      const inner = await fetchUrl({ url: member(outer, 'old logs/inner.zip') });
      assert.is(await fetchUrl({ url: member(inner, 'tide.txt') }), 'High at noon.');
    },
  );
});

test('later pages of a long text need no new download', () => {
  let downloads = 0;
  const serve = (request, response) => send(response, 'text/plain', `${++downloads}`.repeat(9000));
  return withServer(serve, async (url) => {
    assert.match(await fetchUrl({ url }), /^1{8000}\n\n.*of 9000.*offset=8000/);
    assert.is(await fetchUrl({ url, offset: 8000 }), '1'.repeat(1000));
    assert.match(await failureOf(fetchUrl({ url, offset: 9000 })), 'has 9000 characters');
    assert.match(await fetchUrl({ url }), /^2/);
  });
});

test('following the offsets gives the whole text, in valid pieces', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '\n', '中', '😀'), minLength: 1 });
  const property = fc.property(texts, fc.integer({ min: 1, max: 5 }), (text, size) => {
    let joined = '';
    for (let offset = 0; !Number.isNaN(offset);) {
      const [piece, note = ''] = excerpt(text, offset, size).split(/\n\n(?=\[)/);
      assert.ok(piece.isWellFormed());
      joined += piece;
      offset = Number(/offset=(\d+)/.exec(note)?.[1]);
    }
    assert.is(joined, text);
  });
  fc.assert(property, { seed: 1 });
});

test('a private address is refused in any spelling, before any request', () => {
  let requests = 0;
  const serve = (request, response) => response.end(String(++requests));
  return withServer(serve, async (url) => {
    const { port } = new URL(url);
    const guarded = toolOf('fetch_url', {});
    const numeric = ['127.0.0.1', '127.1', '2130706433', '0x7f.0.0.1', '0177.0.0.1'];
    for (const host of [...numeric, '[::ffff:127.0.0.1]', 'localhost', 'LOCALHOST']) {
      const message = await failureOf(guarded({ url: `http://${host}:${port}/` }));
      assert.match(message, /private address.*LILITH_ALLOW_HOSTS/);
    }
    assert.match(await failureOf(guarded({ url: `localhost:${port}/a` })), 'private address');
    assert.is(requests, 0);
  });
});

test('an allowed host is reached however the user wrote it', () =>
  withServer(
    (request, response) => send(response, 'text/plain', 'here'),
    async (url) => {
      for (const entry of [' LocalHost ', 'localhost:1', 'http://localhost/']) {
        const allowed = toolOf('fetch_url', { allowHosts: ['', entry] });
        assert.is(await allowed({ url: url.replace('127.0.0.1', 'localhost') }), 'here');
      }
    },
  ));

test('a redirect cannot lead to a private address or another scheme', () => {
  const paths = [];
  const serve = (request, response) => {
    paths.push(request.url);
    const host = `localhost:${request.socket.localPort}`;
    redirect(response, `${request.url.slice(1)}://${host}/secret`);
  };
  return withServer(serve, async (url) => {
    assert.match(await failureOf(fetchUrl({ url: `${url}/http` })), 'localhost is a private');
    assert.match(await failureOf(fetchUrl({ url: `${url}/ftp` })), 'only http and https');
    assert.equal(paths, ['/http', '/ftp']);
  });
});

test('a URL that is malformed, not http or holds a password is refused', async () => {
  assert.match(await failureOf(fetchUrl({ url: 'two words' })), 'not a valid URL');
  assert.match(await failureOf(fetchUrl({ url: import.meta.url })), 'only http and https');
  await withServer(
    (request, response) => response.end(),
    async (url) =>
      assert.match(await failureOf(fetchUrl({ url: url.replace('//', '//a:b@') })), 'password'),
  );
});

test('redirects carry their cookies, and links resolve against where they end', () => {
  const serve = (request, response) => {
    if (request.headers.cookie === 'seen=1') send(response, 'text/html', '<a href="b">Next</a>');
    else redirect(response, '/moved/a', { 'set-cookie': 'seen=1; Path=/' });
  };
  return withServer(serve, async (url) => {
    assert.is(await fetchUrl({ url }), `[Next](${url}/moved/b)`);
  });
});

test('a redirect loop, an error status and a broken connection each name their cause', () => {
  const serve = (request, response) => {
    if (request.url === '/loop') redirect(response, '/loop');
    else if (request.url === '/gone') response.writeHead(404).end('Oops');
    else response.destroy();
  };
  return withServer(serve, async (url) => {
    assert.match(await failureOf(fetchUrl({ url: `${url}/loop` })), 'more than 10 times');
    assert.match(await failureOf(fetchUrl({ url: `${url}/gone` })), 'HTTP 404 Not Found');
    assert.match(await failureOf(fetchUrl({ url })), /Could not read from 127.0.0.1.*closed/);
  });
});

test('compressed replies are read, and their size counts after decompression', async () => {
  const brotli = { 'content-encoding': 'br' };
  assert.is(await fetchBody('text/plain', brotliCompressSync('small'), {}, brotli), 'small');
  const bomb = Buffer.concat(Array(60).fill(gzipSync(Buffer.alloc(2 ** 20))));
  const gzip = { 'content-encoding': 'gzip' };
  assert.match(await failureOf(fetchBody('text/plain', bomb, {}, gzip)), 'limit is 50 MiB');
});

test('a page that nests without end is refused', async () => {
  assert.match(await failureOf(fetchBody('text/html', '<div>'.repeat(100_000))), 'nests over 512');
});

test('a reply that never ends is stopped by the deadline', () =>
  withServer(
    (request, response) => response.write('a'),
    async (url) => {
      const limits = { url: new URL(url), signal: NEVER, timeLimitMs: 20 };
      const stalled = transfer(limits, async (signal) => (await fetch(url, { signal })).text());
      assert.match(await failureOf(stalled), 'did not finish within');
    },
  ));

test("a cancelled fetch rejects with the signal's reason", () => {
  const controller = new AbortController();
  const reason = new Error('Stopped');
  return withServer(
    () => controller.abort(reason),
    async (url) => assert.is(await fetchUrl({ url }, controller.signal).catch((e) => e), reason),
  );
});

test.run();
