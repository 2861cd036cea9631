import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Toolbox } from '../../../../dist/agent/tools/toolbox.js';
import { assistantWebTools, webTools } from '../../../../dist/agent/tools/web/index.js';
import { findIn } from '../../../../dist/agent/tools/web/page/find.js';
import { withFolder } from '../../../support/folder.js';
import { withServer } from '../../../support/server.js';
import { pdf, xlsx, zip } from '../files/documents.js';
import { agentWith } from '../support.js';
import { page, send } from './support.js';

const SETTINGS = { allowHosts: ['127.0.0.1'], search: [] };
const TOOLS = webTools(SETTINGS);
const LIMIT = { bytes: 200_000, entries: 10 };
const ROW = '{"task_id": "x", "Question": "Invented?", "Level": 1, "Final answer": "7"}';
const CELL = `<row r="1"><c r="A1" t="inlineStr"><is><t>${ROW}</t></is></c></row>`;

const sheetOf = (number) =>
  number === 23
    ? [
        [50, 700, 'The harbour dues were recal-'],
        [50, 688, 'culated at 4,817 crowns.'],
      ]
    : [[50, 700, `Nothing of note about the harbour on sheet ${number}.`]];

const FILES = {
  '/noise': Buffer.concat([Buffer.alloc(8), randomBytes(150_000)]),
  '/large': Buffer.alloc(LIMIT.bytes + 1),
  '/report.pdf': pdf(...Array.from({ length: 30 }, (_, index) => sheetOf(index + 1))),
  '/app': page('<div id="root"></div><script src="/app.js"></script>'),
  '/rows.jsonl': ROW,
  '/rows.gz': gzipSync(ROW),
  '/rows.zip': zip({ 'inner.zip': zip({ 'rows.jsonl': ROW }) }),
  '/rows.xlsx': xlsx(CELL),
};

function withSite(use) {
  let resets = 0;
  const serve = ({ url }, response) => {
    if (url === '/reset') return resets++ === 0 ? response.destroy() : send(response, '', 'Back');
    if (url !== '/cut') return send(response, '', FILES[url]);
    response.writeHead(200, { 'content-length': 100 }).write('half', () => response.destroy());
  };
  return withFolder({ 'old.txt': 'old' }, (folder) =>
    withServer(serve, (site) => {
      const { call, warnings } = agentWith(TOOLS, { folder, limit: LIMIT });
      const fetchUrl = (path, args) => call('fetch_url', { url: site + path, ...args });
      return use({ fetchUrl, folder, warnings, site });
    }),
  );
}

test('a connection that is reset before any reply is tried once more', () =>
  withSite(async ({ fetchUrl }) => assert.match(await fetchUrl('/reset'), 'Back')));

test('a download is saved as it came, and one that fails leaves the workspace as it was', () =>
  withSite(async ({ fetchUrl, folder }) => {
    assert.match(await fetchUrl('/noise'), 'use save_as');
    assert.match(await fetchUrl('/noise', { save_as: 'a/b.bin' }), 'Saved 146.5 KB to a/b.bin');
    assert.ok(FILES['/noise'].equals(await readFile(join(folder, 'a/b.bin'))));

    assert.match(await fetchUrl('/large', { save_as: 'old.txt' }), 'over the limit of 195.3 KB');
    assert.match(await fetchUrl('/cut', { save_as: 'old.txt' }), 'Error: Could not read from');
    assert.match(await fetchUrl('/noise', { save_as: '../out' }), 'outside the workspace');
    assert.match(await fetchUrl('/noise', { save_as: 'a' }), 'a is a folder');
    assert.is(await readFile(join(folder, 'old.txt'), 'utf8'), 'old');
    assert.equal(await readdir(folder), ['a', 'old.txt']);
  }));

test("a file of GAIA's answers is not saved, however it is packed", () =>
  withSite(async ({ fetchUrl, folder, warnings }) => {
    for (const path of ['/rows.jsonl', '/rows.gz', '/rows.zip', '/rows.xlsx']) {
      assert.match(await fetchUrl(path, { save_as: 'rows' }), 'Blocked', path);
    }
    assert.equal([await readdir(folder), warnings.length], [['old.txt'], 4]);
  }));

test('only a call that saves changes files, and the assistant checks it as a write', () => {
  const [url, job] = ['https://site.test/a', { folder: '/nonexistent' }];
  const changes = (args) => new Toolbox(TOOLS).changesFiles('fetch_url', { url, ...args });
  const { needs } = assistantWebTools(SETTINGS)[1];

  assert.equal([changes({}), changes({ save_as: 'a.csv' })], [false, true]);
  assert.equal([needs({ url }, job), needs({ url, save_as: 'a' }, job).writes], [{}, ['a']]);
  assert.is(needs({ url, save_as: 'a' }, job).risk.action, 'download to a');
});

test('find gives the page of a PDF and an offset to read from, or else the nearest places', () =>
  withSite(async ({ fetchUrl }) => {
    const found = await fetchUrl('/report.pdf', { find: 'DUES  were recalculated' });
    assert.match(found, /^\[1 match in[^]*page 23\][^]*4,817 crowns/);
    const offset = Number(/offset=(\d+)/.exec(found)[1]);
    assert.match(await fetchUrl('/report.pdf', { offset, max_chars: 250 }), '4,817 crowns');

    const near = await fetchUrl('/report.pdf', { find: 'crowns of harbour dues' });
    assert.match(near, /^\[No match.*\n\n\[offset=\d+, page 23\]/);
  }));

test('the browser is named for a page that needs scripts only where it is offered', () =>
  withSite(async ({ fetchUrl, site }) => {
    const { call } = agentWith([...TOOLS, { name: 'browser' }]);
    assert.match(await call('fetch_url', { url: `${site}/app` }), 'Open it with browser');
    assert.match(await fetchUrl('/app', { find: 'price' }), /^\[This page needs JavaScript/);
    assert.not.match(await fetchUrl('/app'), 'browser');
  }));

test('find sees through markup, accents and ligatures, and into addresses', () => {
  const text = 'The **ﬁrst** [Café](./Cafe_(x)) in O’Hare Straße: [data](./all.csv) 潮汐\n表 ***';
  for (const phrase of ["first cafe in o'hare STRASSE", '.csv', '潮汐表', '***']) {
    const { shown } = findIn(text, phrase, { offset: 0, maxChars: 100 });
    assert.match(shown, /^\[1 match/, phrase);
  }
});

test('going on from each offset that find gives shows every match', () => {
  const gaps = fc.array(fc.nat(900), { minLength: 1, maxLength: 40 });
  const property = fc.property(gaps, fc.integer({ min: 1, max: 3000 }), (sizes, maxChars) => {
    const text = sizes.map((size, at) => `${'🌊 '.repeat(size)}Tide${at}.`).join('');
    let all = '';
    for (let offset = 0; !Number.isNaN(offset);) {
      const { shown, footer } = findIn(text, 'tide', { offset, maxChars });
      all += shown;
      offset = Number(/offset=(\d+)/.exec(footer)?.[1]);
    }
    return all.isWellFormed() && sizes.every((_, at) => all.includes(`Tide${at}.`));
  });
  fc.assert(property, { seed: 15, numRuns: 30 });
});

test.run();
