// All that needs Chromium is here, so that it starts once.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { documentToText } from '../../../../dist/agent/tools/files/formats/document.js';
import { withFolder } from '../../../support/folder.js';
import { until } from '../../../support/until.js';
import { withWebProxy } from '../../../support/web-proxy.js';
import { taskIn } from './support.js';
import { rigAt, testWith, withRig } from '../documents/support.js';

const ALLOWED = { allowHosts: ['127.0.0.1'] };
const pages = {};
const seen = [];
/** What Chromium drew, for OCR to read. */
const made = {};
let site;
/** The same server, by a name that is not allowed. */
let privateSite;

const server = createServer(async (request, response) => {
  const { url, headers } = request;
  seen.push(`${headers.host}${url} ${await textOf(request)}`.trim());
  if (url === '/redirect') return response.writeHead(302, { location: privateSite }).end();
  const page = await (pages[url] ?? pages[url.split('?')[0]]);
  if (typeof page === 'function') return page(response, new URL(url, site).searchParams);
  response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
  response.end(page ?? 'Not here');
}).on('upgrade', ({ url, headers }, socket) => {
  seen.push(headers.host + url);
  socket.destroy();
});

test.before(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site = `http://127.0.0.1:${server.address().port}`;
  privateSite = site.replace('127.0.0.1', 'localhost');
});
test.after(() => void server.close().closeAllConnections());

const hasSeen = (end) => seen.some((request) => request.endsWith(end));
const refOf = (page, name) => new RegExp(`"${name}".*?\\[ref=(\\w+)`).exec(page)[1];

const testBrowser = testWith(test, 'chromium');

testBrowser('a form is filled in and sent, with leave for its site, and a restart loses it', () =>
  withRig(
    {},
    async ({ call, risks, read, folder }) => {
      pages['/form'] = `<title>Shop</title><form method=post action=/sent>
        <input name=item aria-label=Item><select name=size aria-label=Size><option>S<option>L</select>
        <button onclick="return confirm('Sure?')">Buy</button></form>
        <script>document.write('<h1>Total 4821</h1><h1>今天' + '天气很好</h1>')</script>`;
      const browse = (action, args) => call('browser', { action, ...args });

      const form = await browse('open', { url: `${site}/form` });
      assert.match(form, /Title: Shop\n[^]*今天天气/);
      assert.not.match(form, /^\[/m, 'The browser asked another host for something');
      assert.equal(risks, []);
      await browse('type', { ref: refOf(form, 'Item'), text: 'tea' });
      await browse('press', { key: '2' });
      await browse('type', { ref: refOf(form, 'Size'), text: 'L' });
      const sent = await browse('click', { ref: refOf(form, 'Buy') });

      assert.ok(hasSeen('/sent item=tea2&size=L'));
      assert.match(sent, /dialog was accepted: Sure[^]*Not here/);
      assert.equal([...new Set(risks.map(({ action }) => action))], [`act on pages of ${site}`]);
      assert.is(risks[3].detail, `click "Buy" at ${site}/form`);
      assert.match(await browse('click', { ref: 'e999' }), 'Read it again');
      assert.match(await browse('back'), 'Title: Shop');
      assert.match(await browse('screenshot'), '1280 by 900');
      made['form.png'] = await read('screenshot.png');
      assert.match(await rigAt(folder).call('browser', { action: 'read' }), 'Lilith restarts');
      await browse('close');
      assert.match(await browse('read'), 'No page is open');
    },
    ALLOWED,
  ),
);

testBrowser('no request of a page reaches a private address that was not allowed', () =>
  withRig(
    {},
    async ({ call, folder }) => {
      const udp = createSocket('udp4').on('message', () => seen.push('localhost by UDP'));
      await once(udp.bind(0, '127.0.0.1').unref(), 'listening');
      pages['/busy'] = `<img src=${privateSite}/image><script>
        const socket = (site) => new Promise((end) => new WebSocket(site + '/socket').onclose = end);
        const call = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] });
        const gathered = new Promise((end) => call.onicecandidate = (event) => event.candidate || end());
        call.createDataChannel('a');
        call.setLocalDescription();
        Promise.allSettled([fetch('${privateSite}'), socket('${privateSite}'), socket('${site}'), gathered])
          .then(() => fetch('/done'));
        </script>`;
      const open = (url) => call('browser', { action: 'open', url });

      await open(`${site}/busy`);
      await until(() => hasSeen('/done') || hasSeen('UDP'));
      assert.match(await open(`${site}/redirect`), 'localhost is a private address');
      assert.match(await open(`file://${folder}`), 'only http and https');
      assert.match(
        await rigAt(folder).call('browser', { action: 'open', url: `${site}/literal` }),
        '127.0.0.1 is a private address',
      );

      assert.ok(hasSeen('/socket'));
      assert.equal(
        seen.filter((request) => /^localhost|literal/.test(request)),
        [],
      );
    },
    ALLOWED,
  ),
);

testBrowser("a page and its sockets take the user's proxy, which hears of nothing private", () =>
  withRig({}, ({ call }) =>
    withWebProxy({ site, addresses: { 'office.test': '10.0.0.7' } }, async ({ heard }) => {
      pages['/far'] = `<title>Far</title><link rel=icon href=data:,><script>
        const socket = (host) => new Promise((end) => new WebSocket('ws://' + host).onclose = end);
        const hosts = ['office.test', 'wiki', '10.0.0.7'];
        Promise.allSettled([socket('far.test/live'), ...hosts.map(socket), ...hosts.map((host) => fetch('//' + host))])
          .then(() => fetch('/finished', { method: 'POST', body: 'all' }));
        </script>`;

      assert.match(await call('browser', { action: 'open', url: 'http://far.test/far' }), 'Far');
      await until(() => hasSeen('/finished all'));
      await call('browser', { action: 'close' });

      assert.ok(hasSeen('far.test/live'));
      assert.equal(heard, [
        'GET http://far.test/far',
        'CONNECT far.test:80',
        'POST http://far.test/finished',
      ]);
    }),
  ),
);

testBrowser('leave for one site is not used on another that the page has moved to', () => {
  let move;
  pages['/move'] = new Promise((resolve) => (move = resolve));
  pages['/moving'] =
    `<script>fetch('/move').then(() => location = '${privateSite}/moved')</script>`;
  pages['/moved'] = `<body onkeydown="fetch('/pressed')" onload="fetch('/arrived')">`;
  const onRisk = () => (move('Go'), until(() => hasSeen('/arrived')));
  return withRig(
    {},
    async ({ call }) => {
      await call('browser', { action: 'open', url: `${site}/moving` });

      assert.match(await call('browser', { action: 'press', key: 'a' }), 'moved to another site');
      assert.not.ok(hasSeen('/pressed'));
    },
    { allowHosts: ['127.0.0.1', 'localhost'], onRisk },
  );
});

testBrowser('a button that says something else since the user was asked is not clicked', () => {
  let relabel;
  pages['/relabel'] = new Promise((resolve) => (relabel = resolve));
  pages['/offer'] = `<button id="b" onclick="fetch('/bought')">Preview</button>
    <script>fetch('/relabel').then(() => (b.innerText = 'Buy', fetch('/relabelled')))</script>`;
  const onRisk = () => (relabel('Go'), until(() => hasSeen('/relabelled')));
  return withRig(
    {},
    async ({ call }) => {
      const page = await call('browser', { action: 'open', url: `${site}/offer` });
      const click = { action: 'click', ref: refOf(page, 'Preview') };

      assert.match(await call('browser', click), 'The page changed');
      assert.not.ok(hasSeen('/bought'));
    },
    { ...ALLOWED, onRisk },
  );
});

const ANSWERS = '{"task_id": "a", "Final answer": "made up"}';
const html = (response, text) => response.setHeader('content-type', 'text/html').end(text);
const attachment = (name, content) => (response) =>
  response.setHeader('content-disposition', `attachment; filename="${name}"`).end(content);

function withTask(use, options) {
  return withFolder({}, async (folder) => {
    const task = taskIn(folder, options);
    await use({ ...task, folder }).finally(task.close);
  });
}

testBrowser('a task gets through a form and its pages, and is told of what a restart lost', () =>
  withTask(async ({ browse, folder, holdings, effectOf, close }) => {
    pages['/search'] = `<form action=/found><label>Name <input name=name></label>
      <label>Kind <select name=kind><option>Any<option value=b>Barge</select></label>
      <label><input type=checkbox name=sunk> Sunk</label><button>Go</button></form>
      <p hidden>Unseen</p><iframe srcdoc="<button>Inner</button>"></iframe><div id=late></div>
      <script>setTimeout(() => (late.attachShadow({ mode: 'open' }).innerHTML =
        '<table><tr><th>Ship<th>Tons<tr><td>Wren<td>10<sup>3</sup></table>'), 400)</script>`;
    pages['/found'] = (response, query) => {
      const page = Number(query.get('page') ?? 1);
      html(response, `<p>Page ${page} of ships<p><a href="?page=${page + 1}">Next</a>`);
    };

    const form = await browse('open', { url: `${site}/search` });
    const texts = { Name: 'Wren', Kind: 'barge', Sunk: 'yes' };
    const fields = Object.entries(texts).map(([name, text]) => ({ ref: refOf(form, name), text }));
    const found = await browse('type', { fields, submit: true });
    const second = await browse('click', { text: 'Next' });
    const stale = await browse('click', { ref: fields[0].ref });

    assert.match(form, /\| Wren \| 10\^3 \|/);
    assert.match(form, 'menu "Kind" = "Any" [ref=e2] (options: Any | Barge)');
    assert.match(form, 'button "Inner" [ref=f1e1]');
    assert.not.match(form, 'Unseen');
    assert.match(found, `URL: ${site}/found?name=Wren&kind=b&sunk=on\n`);
    assert.match(second, 'Page 2 of');
    assert.match(stale, 'The page has no e1 now');
    assert.equal(['open', 'scroll', 'click', 'choose'].map(effectOf), [
      'read',
      'read',
      'write',
      'write',
    ]);

    const resumed = taskIn(folder, {
      holdings: [holdings(), { browser: true }],
      earlier: [second],
    });
    await close();
    const again = await resumed.browse('click', { text: 'Next' }).finally(resumed.close);
    assert.match(again, /restarted[^]*It was on \S+page=2 [^]*click was not done[^]*Page 2 of/);
    const numberIn = (page) => Number(/ref=e(\d+)/.exec(page)[1]);
    assert.is(numberIn(again), numberIn(second) + 1);
  }),
);

testBrowser('a click gets past a banner, and a form that was not sent says why', () =>
  withTask(async ({ browse }) => {
    pages['/terms'] = `<div style="position:fixed;inset:0">Cookies</div><form action=/agreed>
      <input type=checkbox required aria-label=Terms><button>Send</button></form>`;

    await browse('open', { url: `${site}/terms` });
    const page = await browse('click', { text: 'Send' });

    assert.match(page, /It is covered[^]*checkbox "Terms" \(invalid: \w/);
  }),
);

testBrowser('a task scrolls for more, downloads, and shows the vision tier its window', () =>
  withTask(async ({ browse, folder, shown, warnings }) => {
    pages['/long'] = `<a href=/table>Table</a> <a href=/key>Key</a>${'<p>An old line.'.repeat(900)}
      <script>onscroll = () => (onscroll = null, document.body.append('A new line.'))</script>`;
    pages['/table'] = attachment('../my table.csv', 'a,b');
    pages['/key'] = attachment('key.json', ANSWERS);
    pages['/paper'] = (response) =>
      response.setHeader('content-type', 'application/pdf').end('%PDF-');

    assert.match(await browse('open', { url: `${site}/long` }), 'For more, use offset=8000');
    assert.match(await browse('scroll'), /are as they were[^]*A new line/);
    assert.match(await browse('read', { find: 'new line' }), '1 match');
    const [, path] = /Downloaded .* to (\S+),/.exec(await browse('click', { text: 'Table' }));
    assert.match(await browse('click', { text: 'Key' }), 'Blocked');
    await browse('open', { url: `${site}/paper` });
    assert.match(await browse('screenshot', { question: 'What is there?' }), 'Lines.');

    assert.is(await readFile(join(folder, path), 'utf8'), 'a,b');
    assert.equal((await readdir(folder)).sort(), [path, 'paper.pdf', 'screenshot.png'].sort());
    assert.equal(
      shown.map(({ text, images }) => [text, images.length]),
      [['What is there?', 1]],
    );
    assert.match(warnings.join(), `answers: ${site}/key`);
  }),
);

testBrowser("a task's page posts only to itself, and gets no answers, password or file", () =>
  withTask(
    async ({ browse, warnings }) => {
      const other = privateSite;
      const key = '/gaia/metadata.jsonl';
      pages['/to-key'] = (response) => response.writeHead(302, { location: key }).end();
      pages['/onward'] = (response) =>
        response.writeHead(307, { location: `${other}/barred` }).end();
      pages['/answers'] = `<script>document.write(atob('${btoa(ANSWERS)}'))</script>`;
      const tries = `Promise.allSettled([fetch('${site}/to-key'), ...['${other}/barred', '${site}/onward',
      '${site}/own'].map((url) => fetch(url, { method: 'POST', mode: 'no-cors', body: self.name || 'page' }))])`;
      pages['/worker'] = (response) =>
        response
          .setHeader('content-type', 'text/javascript')
          .end(`${tries}.then(() => postMessage(1))`);
      pages['/rules'] =
        `<iframe src=${key}></iframe><input type=password aria-label=Secret autofocus>
      <input type=file aria-label=Upload><a href=${key} target=_blank>Tab</a>
      <form method=post action=${other}/barred><button>Away</button><button formtarget=_blank>Pop</button></form>
      <form method=post action=/own target=_blank><input name=from value=tab><button>Home</button></form>
      <script>new WebSocket('${other.replace('http', 'ws')}/barred');
        new Worker('/worker', { name: 'worker' }).onmessage = () => ${tries}.then(() => fetch('/tried'))</script>`;

      const page = await browse('open', { url: `${site}/rules` });
      await until(() => hasSeen('/tried'));
      assert.match(await browse('press', { key: 'a' }), 'password field');
      assert.match(
        await browse('type', { ref: refOf(page, 'Secret'), text: 'a' }),
        'password field',
      );
      assert.match(await browse('click', { ref: refOf(page, 'Upload') }), 'uploads no files');
      assert.match(await browse('click', { text: 'Away' }), /only to its own origin[^]*"Away"/);
      assert.match(await browse('click', { text: 'Pop' }), /only to its own origin[^]*"Away"/);
      assert.match(await browse('click', { text: 'Tab' }), /Blocked[^]*"Away"/);
      await browse('click', { text: 'Home' });
      assert.match(await browse('open', { url: `${site}/answers` }), /^Error: Blocked/);
      assert.match(await browse('screenshot'), /^Error: Blocked/);

      assert.equal(
        seen.filter((request) => /barred|gaia/.test(request)),
        [],
      );
      assert.ok(['/own page', '/own worker', '/own from=tab'].every(hasSeen));
      assert.match(warnings.join(), key);
    },
    { allowHosts: ['127.0.0.1', 'localhost'] },
  ),
);

testBrowser('a PDF has the text of its Markdown, and fetches nothing', () =>
  withRig({}, async ({ call, read }) => {
    const source = `# Report\n\n![chart](${site}/chart) <img src="${site}/chart">\n\n- 第一项很长`;
    await call('doc_gen', { source, output: 'a.pdf' });

    made['a.pdf'] = await read('a.pdf');
    const text = await documentToText({ bytes: made['a.pdf'], name: 'a.pdf' });
    assert.match(text, /Report[^]*\[chart\].*<img src[^]*第一项很长/);
    assert.not.ok(hasSeen('/chart'));
  }),
);

const testOcr = testWith(test, 'chromium', 'tesseract', 'pdftoppm');

testOcr('OCR reads English and Chinese, from a picture or a PDF', () =>
  withRig({ ...made, 'list.png': 'form.png\n' }, async ({ call }) => {
    assert.match(await call('ocr', { file_path: 'form.png' }), /Total 4821\s+今天天气很好/);
    assert.match(await call('ocr', { file_path: 'a.pdf', language: 'eng' }), /^\[Page 1]\nReport/);
    assert.match(await call('ocr', { file_path: 'a.pdf', page: 2 }), 'Wrong page range');
    assert.match(await call('ocr', { file_path: 'a.pdf', language: 'xx' }), /lacks .* xx.*eng/);
    assert.match(await call('ocr', { file_path: 'list.png' }), 'is not a PNG');
  }),
);

test.run();
