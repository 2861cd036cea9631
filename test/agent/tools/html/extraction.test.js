import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { pageToMarkdown } from '../../../../dist/agent/tools/html/page.js';
import { page, prose } from '../web/support.js';

// Extraction is a pure function: this address is only the base for links.
const BASE = 'https://site.test/docs/page';

const extract = (body, head) => pageToMarkdown(page(body, head), BASE, false);
const inArticle = (html) => extract(`<article>${prose('moss')}${html}${prose('fern')}</article>`);
const tableLines = (html) =>
  inArticle(`<table>${html}</table>`)
    .split('\n')
    .filter((line) => line.startsWith('|'));

test('cells that span rows or columns keep every value under its header', () => {
  const rows = `<tr><th>Year<th>Home<th>Away
    <tr><td rowspan=2>1990<td>a|b<td>c<br>d
    <tr><td colspan=2>void
    <tr><td colspan=100>Totals`;
  assert.equal(tableLines(rows), [
    '| Year | Home | Away |',
    '| --- | --- | --- |',
    '| 1990 | a\\|b | c d |',
    '| 1990 | void | void |',
    '| Totals |  |  |',
  ]);
});

test('a page that is only a small table keeps its header', () => {
  const id = 'A long enough name for a cell to outscore the rest';
  const text = extract(`<table><tr><th>Name<th>Owls<tr><td>${id}<td>17</table>`);
  assert.match(text, `| Name | Owls |\n| --- | --- |\n| ${id} | 17 |`);
});

test('a table with no header keeps its first row as data', () => {
  const lines = tableLines('<tr><td>Oak<td>12<tr><td>Elm<td>7');
  assert.equal(lines, ['|  |  |', '| --- | --- |', '| Oak | 12 |', '| Elm | 7 |']);
});

test('an infobox keeps each label on one line with its lists and inner tables', () => {
  const rows = `<tr><th colspan=2>Ada
    <tr><th>Fields<td><ul><li>Logic<li>Music</ul>
    <tr><th>Born<td><span style="display:none">18151210</span>1815
    <tr><th>Posts<td><table><tr><td>Clerk<td>1840<tr><td>Editor<td>1843</table>`;
  assert.equal(tableLines(rows).slice(2), [
    '| Fields | Logic; Music |',
    '| Born | 1815 |',
    '| Posts | Clerk, 1840; Editor, 1843 |',
  ]);
});

test('a table that only lays out the page becomes paragraphs', () => {
  const text = extract(`<table><tr><td>Menu<td>${prose('moss', 20)}<tr><td>a<td>b</table>`);
  assert.match(text, 'survey of moss');
  assert.not.match(text, '|');
});

test('whatever the spans, all rows of a table are equally wide', () => {
  const span = fc.integer({ min: -1, max: 4 });
  const row = fc.array(fc.tuple(span, span), { minLength: 2, maxLength: 4 });
  const property = fc.property(fc.array(row, { minLength: 2, maxLength: 4 }), (rows) => {
    const cell = ([down, across]) => `<td rowspan=${down} colspan=${across}>x`;
    const lines = tableLines(rows.map((cells) => `<tr>${cells.map(cell).join('')}`).join(''));
    assert.is(lines.length, rows.length + 2);
    assert.is(new Set(lines.map((line) => line.split('|').length)).size, 1);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('spans cannot blow a small page up into a huge table', () => {
  const rows = `<tr>${'<th rowspan=0 colspan=1000>x'.repeat(50)}${'<tr>'.repeat(100)}`;
  assert.throws(() => tableLines(rows), /over 1000000 cells/);
});

test('links become absolute, and those that lead nowhere become text', () => {
  const links =
    '<A HREF="../a b">one</A> <a href="#top">two</a> <a href="javascript:x()">three</a>';
  assert.match(inArticle(`<p>See ${links}.`), 'See [one](https://site.test/a%20b) two three.');
  assert.match(extract('<a href="x">one</a>', '<base href="/b/">'), '(https://site.test/b/x)');
});

test('a link that is only an icon is kept if it leads to a file or to more results', () => {
  const links = `<a href="/a.zip?v=2"><img src="i.png" alt=""></a> <a href="/b" title="Share"><svg/></a>
    <a href="/c" aria-label="Next page"><i class="fa fa-angle-right"></i></a>`;
  assert.match(
    inArticle(`<p>See ${links}.`),
    'See [a.zip](https://site.test/a.zip?v=2) [Next page](https://site.test/c).',
  );
});

test('code, formulas, powers and numbered lists keep their meaning', () => {
  const text = inArticle(`<pre>a_b = 1  <span class="comment"># note</span>\n  c</pre>
    <p>snake_case is 10<sup>3</sup> or <math alttext="\\frac12"><mn>1</mn><mn>2</mn></math>
    <ol start=4><li>four<ul><li>inner</ul><li>five</ol>`);
  assert.match(text, '```\na_b = 1  # note\n  c\n```');
  assert.match(text, 'snake_case is 10^3 or $\\frac12$');
  assert.match(text, '4. four\n   - inner\n5. five');
});

test('a fragment with no html element is read', () => {
  assert.is(pageToMarkdown('Just <b>this</b>', BASE, false), 'Just **this**');
});

test('an old page whose anchors are never closed keeps all its sections', () => {
  const section = (topic) => `<h2><a name="${topic}">On ${topic}</h2>\n${prose(topic).repeat(3)}`;
  assert.match(extract(['moss', 'fern'].map(section).join('')), /## On moss.*## On fern/s);
});

test('sign-up boxes, teasers and noise lines inside an article are dropped', () => {
  const text = inArticle(`<div class="post-newsletter">${prose('offers', 1)}</div>
    <div><h3><a href="/other">Other</a></h3><p>${'It began, they say, '.repeat(6)}…</p></div>
    <p>Follow us on Twitter</p>`);
  assert.match(text, 'survey of fern');
  assert.not.match(text, /offers|It began|Follow us/);
});

test('content stays when its names only look like boilerplate', () => {
  const text = inArticle(`<section id="related-work"><h2>Related work</h2>${prose('lichen', 1)}
    </section><div><h2>Method</h2><span>[<a href="/edit">edit</a>]</span></div>`);
  assert.match(text, /## Related work\n\nThe survey of lichen.*\n\n## Method/);
  const paragraphs = ['a', 'b', 'c'].map((topic) => `<div class="subscribe">${prose(topic)}</div>`);
  assert.match(extract(`<p>Intro.</p>${paragraphs.join('')}`), 'survey of c');
});

test('a lead, a table and a last part that lie outside the main container keep their order', () => {
  const lead = 'Nobody had counted the mosses of the valley before this year.';
  const part = (html) => `<div><div><div class="text">${html}</div></div><hr></div>`;
  const body = `<main><header><p>${lead}</p></header>${part(prose('moss').repeat(12))}
    <div><h2>Counts</h2><table><tr><th>Site<th>Kinds<tr><td>Bog<td>31</table></div>
    ${part(prose('fern', 1))}</main>`;
  const text = extract(body, `<meta name="description" content="${lead}">`);
  assert.match(text, /Nobody had.*moss went.*## Counts.*\| Bog \| 31 \|.*fern went/s);
});

test("an article's prose stays when a long list of names outscores it", () => {
  const names = `<div><div><p>${'Ann Lee, poet, Leeds, '.repeat(200)}</p></div><hr></div>`;
  const letter = `<p>${'We write to ask that the valley be left as it is. '.repeat(25)}</p>`;
  assert.match(extract(`<article><div>${letter}<hr></div>${names}</article>`), /We write.*Ann/s);
});

test('content stays though its class or its term is named like furniture', () => {
  const text = inArticle(`<div class="market-share"><p>It held 41.7% of the market.</p></div>
    <section id="related-species"><p>Its closest kin lives in the salt marsh.</p></section>
    <table><tr><td>Jug<td class="comments">cracked lid<tr><td>Pot<td class="comments">sound</table>
    <dl><dt>Advertisement<dd>400</dl>
    <div class="share"><a href="/out">Pass it on.</a></div>`);
  for (const kept of ['41.7%', 'salt marsh', '| Jug | cracked lid |', 'Advertisement']) {
    assert.match(text, kept);
  }
  assert.not.match(text, 'Pass it on');
});

test("a list's items have the numbers that a browser shows", () => {
  assert.match(inArticle('<ol reversed><li>tin<li>zinc<li>gold</ol>'), '3. tin\n2. zinc\n1. gold');
  assert.match(inArticle('<ol start=0><li>a<li value=7>b<li>c</ol>'), '0. a\n7. b\n8. c');
});

test('a hidden cell, or an empty one in an inner table, moves no value to another column', () => {
  const inner = '<table><tr><td><td>A<td>1<td>2<tr><td><td>B<td><td>3</table>';
  const rows = `<tr><td>Cy<td hidden>77<td>5<tr><td>Di<td>${inner}`;
  assert.equal(tableLines(`<table><tr><th>Ship<th>In${rows}</table>`).slice(2), [
    '| Cy | 5 | [hidden: 77] |',
    '| Di | A, 1, 2; B, , 3 |  |',
  ]);
});

test('text that Word raised at its full size is a power', () => {
  const raised = '<span style="position:relative;top:-4.0pt;mso-text-raise:4.0pt">5</span>';
  assert.match(inArticle(`<p>It is 10${raised} now.</p>`), 'is 10^5 now');
});

test('numbers in boxes of a set width do not join', () => {
  const box = (text) => `<span style="display: inline-block; width: 50px">${text}</span>`;
  assert.match(inArticle(`<p>It is 12${box(34)}${box(56)}78 now.</p>`), 'is 12 34 56 78 now');
});

test.run();
