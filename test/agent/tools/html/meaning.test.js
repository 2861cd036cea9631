import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { NEEDS_SCRIPTS } from '../../../../dist/agent/tools/html/notes.js';
import { htmlToMarkdown, pageToMarkdown } from '../../../../dist/agent/tools/html/page.js';
import { page, prose } from '../web/support.js';

const BASE = 'https://site.test/';
const MENU = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>';
const TABLE = '<table><tr><th>Quay<th>Crates<tr><td>North<td>215</table>';
const read = (body, head) => pageToMarkdown(page(body, head), BASE, false);
const math = (inner) => `<math>${inner}</math>`;
const cell = (html) => `<table><tr><th>Berth<th>Water<tr><td>East<td>${html}</table>`;

/** Long and short pages, with and without landmarks, choose their main text differently. */
const LAYOUTS = [
  (html) => `${MENU}<main><article><h1>Survey</h1>${prose('moss', 2)}${html}</article></main>`,
  (html) => `${MENU}<div class="text">${prose('moss').repeat(6)}${html}${prose('fern')}</div>`,
  (html) => `${MENU}<main><h1>Survey</h1><div>${prose('moss').repeat(8)}</div>${html}</main>`,
];

function shows(title, cases) {
  test(title, () => {
    const faults = cases.flatMap(([html, expected]) =>
      LAYOUTS.map((layout) => read(layout(html)))
        .filter((text) => !text.includes(expected))
        .map(
          (text) =>
            `${html} gave ${text.replace(/The survey.*held\./g, '').replace(/\n{3,}/g, '\n')}`,
        ),
    );
    assert.equal(faults, []);
  });
}
const inSentence = (cases) =>
  cases.map(([html, text]) => [`<p>It is ${html} now.</p>`, `is ${text} now`]);

shows(
  'powers, indices and fractions keep their value',
  inSentence([
    ['10<sup>6</sup>', '10^6'],
    ['10<sup>−</sup><sup>3</sup>', '10^−3'],
    ['2<sup>n+1</sup>', '2^(n+1)'],
    ['2<sup>3<sup>2</sup></sup>', '2^(3^2)'],
    ['10<sup>3</sup>5', '10^(3)5'],
    ['1011<sub>2</sub>', '1011_2'],
    ['x<sub>1</sub><sup>2</sup>', 'x_1^2'],
    ['the 21<sup>st</sup>', 'the 21st'],
    ['5<sup>3</sup>&frasl;<sub>4</sub>', '5 3/4'],
    ['5<sup>3</sup>&frasl;4', '5 3/4'],
    ['10<span style="vertical-align: super">6</span>', '10^6'],
    ['<style>.c3{vertical-align:sub}</style>10<span class="c1 c3">2</span>', '10_2'],
    ['10<span style="font-size:.58em;position:relative;top:-0.33em">6</span>', '10^6'],
    ['$19<span class="cents">99</span>', '$19 99'],
    [`5${math('<mfrac><mn>3</mn><mn>8</mn></mfrac>')}`, '5 3/8'],
    ['1990<sup><a href="#n">2</a></sup>', '1990[2]'],
    ['1990<a href="#n"><sup>2</sup></a>', '1990[2]'],
    ['40 <font face="Symbol">m</font>g', '40 μg'],
  ]),
);

shows(
  'a formula is given once, with its structure',
  inSentence([
    [math('<mn>2</mn><mfrac><mn>3</mn><mn>8</mn></mfrac>'), '2 3/8'],
    [
      math('<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac>'),
      '(a+1)/(√2)',
    ],
    [math('<msup><mn>10</mn><mn>6</mn></msup><mn>2</mn>'), '10^6 2'],
    [math('<mroot><mn>27</mn><mn>3</mn></mroot>'), '27^(1/3)'],
    [
      math(
        '<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>',
      ),
      '[1, 2; 3]',
    ],
    ['<mml:math><mml:msub><mml:mi>x</mml:mi><mml:mn>1</mml:mn></mml:msub></mml:math>', 'x_1'],
    ['<span class="MathJax_Preview">x2</span><script type="math/tex">x^2</script>', '$x^2$'],
    [
      `<span class="katex">${math('<semantics><mn>1</mn><annotation encoding="application/x-tex">\\frac38</annotation></semantics>')}<span aria-hidden="true">83</span></span>`,
      '$\\frac38$',
    ],
    [
      `<mjx-container><svg></svg><mjx-assistive-mml>${math('<mn>7</mn>')}</mjx-assistive-mml></mjx-container>`,
      '7',
    ],
  ]),
);

shows(
  'struck, hidden and annotated text is marked',
  inSentence([
    ['<s>90</s>65', '~~90~~65'],
    ['<span style="text-decoration: line-through">90</span>65', '~~90~~65'],
    ['<b class="old-price">90</b>65', '**~~90~~**65'],
    ['<span hidden>1</span>240', '[hidden: 1]240'],
    ['<style>.x{display:none}</style><span class="x">1</span>240', '[hidden: 1]240'],
    [
      '<style>@media print{.y{color:red}.x{display:none}}</style><span class="x">1</span>240',
      '1240',
    ],
    [
      '<ruby><rb aria-hidden="true">函館</rb><rp>(</rp><rt>はこだて</rt><rp>)</rp></ruby>',
      '函館(はこだて)',
    ],
  ]),
);

shows(
  'a field shows its value',
  inSentence([
    ['<input value="12">', '[12]'],
    ['<input type="checkbox" checked>tea <input type="radio">milk', '[x] tea [ ] milk'],
    ['<select><option>1<option selected>2</select>', '[selected: 2] (not selected: 1)'],
    ['<textarea>late</textarea><input type="password" value="secret">', '[late]'],
    ['<progress value="3" max="8"></progress>', '[3 of 8]'],
  ]),
);

shows(
  'an icon in a cell gives its meaning or its name',
  [
    ['<svg aria-label="Yes"></svg>', 'Yes'],
    ['<svg><use href="#icon-check"></use></svg>', '✓'],
    ['<svg><path d="M0 0"/></svg>', '[icon]'],
    ['<i class="fa fa-times" aria-hidden="true"></i>', '✗'],
    ['<i class="fa-solid fa-anchor"></i>', '[icon: anchor]'],
    ['<span class="material-icons">done</span>', '✓'],
    ['<style>.y::before{content:"\\2714"}</style><span class="y"></span>', '✔'],
    ['<img src="/t.png" width="9">', '![Image: t.png](https://site.test/t.png)'],
    ['12<br>34', '12; 34'],
  ].map(([html, text]) => [cell(html), `| East | ${text} |`]),
);

shows('what has no text is named', [
  ['<iframe src="/map" title="Map"></iframe>', '[Embedded page: Map](https://site.test/map)'],
  ['<video><source src="/a.mp4"></video>', '[Video](https://site.test/a.mp4)'],
  ['<svg><text>May</text><text>14</text></svg>', '[Drawing: May; 14]'],
  ['<canvas></canvas>', '[Drawing]'],
  ['<figure><img src="/plot.png" alt=""></figure>', '![Image: plot.png]'],
]);

shows('lists and tables keep their numbers and their order', [
  ['<ol type="a" start="3"><li>tin<li>zinc</ol>', 'c. tin\nd. zinc'],
  ['<ol style="list-style-type: upper-roman" reversed><li>tin<li>zinc</ol>', 'II. tin\nI. zinc'],
  ['<ol><li>tin<li hidden>lead<li>zinc</ol>', '2. zinc'],
  ['<table><tfoot><tr><td>Sum<td>3</tfoot><tbody><tr><td>A<td>3</table>', '| A | 3 |\n| Sum | 3 |'],
  [
    '<table><tr><th>A<th>B<tr style="text-decoration:line-through"><td>1<td>2</table>',
    '| ~~1~~ | ~~2~~ |',
  ],
  ['<table><tr><th>A<th>B<tr><td>1<td class="yes"></table>', '| 1 | ✓ |'],
  [
    '<div role="table"><div role="row"><span role="columnheader">A</span><span role="columnheader">B</span></div><div role="row"><span role="cell">1</span><span role="cell">2</span></div></div>',
    '| 1 | 2 |',
  ],
]);

shows('content stays that is folded away, made of links, or named like furniture', [
  [
    '<div role="tablist"><button role="tab">May</button><button role="tab">June</button></div><div role="tabpanel">06:10</div><div role="tabpanel" hidden>08:25</div>',
    '[Tab: June]\n\n08:25',
  ],
  ['<details><summary>Fees</summary>Ten a night</details>', 'Fees\n\nTen a night'],
  ['<div class="accordion-body" style="display:none">Ten a night</div>', 'Ten a night'],
  [
    '<table><tr><td><a href="/a">Skua</a><td><a href="/b">East</a><tr><td><a href="/c">Tern</a><td><a href="/d">West</a></table>',
    '| [Tern]',
  ],
  ['<h2>Boats</h2><ul><li><a href="/a">Skua</a><li><a href="/b">Tern</a></ul>', '- [Tern]'],
  [`${TABLE}<div class="table-footer">In thousands</div>`, 'In thousands'],
  ['<footer>Figures are in thousands.</footer>', 'in thousands'],
  ['<aside>The quay is 215 metres long.</aside>', '215 metres'],
  ['<div class="comments">The lid is cracked.</div>', 'cracked'],
  ['<div class="promo-price">$19</div>', '$19'],
  ['<div><span>Depth</span> <span>14 m</span></div>', 'Depth 14 m'],
  ['<nav><a href="?p=2">Next</a></nav>', '[Next](https://site.test/?p=2)'],
  [
    '<table><tr><td>A<td>1<tr><td>B<td><table><tr><td>2<td>3<tr><td>4<td>5</table></table>',
    '| B | 2, 3; 4, 5 |',
  ],
  ['<nav class="pagination"><a href="?p=2">2</a></nav>', '[2](https://site.test/?p=2)'],
]);

test('what is left out of the main text is named, and full has it', () => {
  const body = `<article>${prose('moss').repeat(8)}</article><div id="comments">${prose('fern')}</div>
    <footer>The society was founded in 1892 by the wardens of the basin.</footer>`;
  assert.match(read(body), /held\.\n\n\[Left out: comments, a footer\. Pass full/);
  assert.match(pageToMarkdown(page(body), BASE, true), /fern.*1892/s);
});

test('a page keeps its author and dates, and takes none from its comments', () => {
  const credit = (body, head) => read(body + prose('moss'), head).split('\n')[2];
  const meta =
    '<meta name="author" content="Ann Lee"><meta property="article:published_time" content="2021-06-30">';
  assert.is(credit('', meta), 'Author: Ann Lee · Published: 2021-06-30');
  const graph = [
    { '@type': 'Article', author: [{ '@id': 'a' }, 'Bo'], dateModified: '2022-01-02' },
    { '@id': 'a', name: 'Ann' },
  ];
  const linked = `<script type="application/ld+json">${JSON.stringify({ '@graph': graph })}</script>`;
  assert.is(credit('', linked), 'Author: Ann; Bo · Updated: 2022-01-02');
  const shown =
    '<div class="entry-meta"><a rel="author">Ann</a> <time datetime="2020-05-04">May</time></div>';
  assert.is(credit(shown), 'Author: Ann · Published: 2020-05-04');
  assert.not.match(read(`${prose('moss')}<div id="comments">${shown}</div>`), 'Author');
});

test('a page says that it needs its scripts, also when only its data is missing', () => {
  const file = '<script src="/app.js"></script>';
  const fills = '<script>document.querySelector("#fee").textContent = fee()</script>';
  assert.ok(read(`${MENU}<div id="root"></div>${file}`).startsWith(NEEDS_SCRIPTS));
  assert.ok(
    read(`<noscript>Please enable JavaScript.</noscript><p>Hello</p>`).startsWith(NEEDS_SCRIPTS),
  );
  for (const layout of LAYOUTS) {
    for (const html of [
      `<table><thead><tr><th>Quay<th>Crates</thead><tbody></tbody></table>${file}`,
      `<div>Loading…</div>${file}`,
      `<p>The fee is {{ fee }} a night.</p>${file}`,
      `<p>The fee is <span id="fee">–</span> a night.</p>${fills}`,
      `<div id="results"></div>${file}`,
      `<div id="board"></div>${file}`,
      `<p>The fee is <script>const fee = 6 * 7; document.write(fee)</script>.</p>`,
    ]) {
      const text = read(layout(html));
      assert.ok(text.startsWith(NEEDS_SCRIPTS), `${html} gave ${text}`);
      assert.not.match(pageToMarkdown(page(layout(html)), BASE, false, true), NEEDS_SCRIPTS);
    }
    const whole = `${TABLE}<div id="ad-slot-1"></div><div class="clear"></div><code>{{ a }}</code>${file}`;
    assert.not.match(read(`${layout(whole)}<noscript>Enable JavaScript</noscript>`), NEEDS_SCRIPTS);
  }
});

test('however tags are mixed, each number comes out once', () => {
  const tags = 'p div b sup sub s ul ol li table tr td th pre h2 blockquote dt details ruby rt a q';
  const tag = fc.constantFrom(...tags.split(' ').flatMap((name) => [`<${name}>`, `</${name}>`]));
  const property = fc.property(fc.array(tag, { maxLength: 30, size: 'max' }), (parts) => {
    const text = htmlToMarkdown(parts.map((part, index) => `${part}n${index}n`).join(''));
    for (const index of parts.keys()) assert.is(text.split(`n${index}n`).length, 2, text);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.run();
