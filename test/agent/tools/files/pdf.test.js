import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { documentToText } from '../../../../dist/agent/tools/files/formats/document.js';
import { pdf } from './documents.js';

const DIGIT = 5.56;
const PICTURE = 'q 400 0 0 400 50 300 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q';

const textOf = (file, member) =>
  documentToText({ bytes: Buffer.from(file), name: 'a.pdf', member });
const linesOf = async (file) => (await textOf(file)).split('\n').slice(1);
const annotated = (page, ...annotations) =>
  pdf(page).replace(
    '/Contents',
    `/Annots [${annotations.map((each) => `<< ${each} >>`).join(' ')}] /Contents`,
  );

test('text that is drawn again to look bold is read once, and double letters stay', () => {
  const word = fc.string({ unit: fc.constantFrom(...'il147'), minLength: 1, maxLength: 8 });
  const shifts = fc.array(fc.tuple(fc.nat(6), fc.nat(6)), { maxLength: 3 });
  const property = fc.asyncProperty(word, shifts, async (text, copies) => {
    const page = [[0, 0], ...copies].map(([x, y]) => [50 + x / 10, 704 - y / 10, text]);
    assert.equal(await linesOf(pdf(page)), [text]);
  });
  return fc.assert(property, { seed: 1, numRuns: 25 });
});

test('powers, subscripts and stacked fractions do not become more digits', async () => {
  const end = 50 + 2 * DIGIT;
  const page = [
    ...[
      [50, 700, '10'],
      [end, 704, '-6', 7],
    ],
    ...[
      [50, 680, '11'],
      [end, 678, '2', 7],
    ],
    ...[[50, 660, '12'], [end, 664, '3', 7], [end, 656.5, '8', 7], `${end} 662.3 4 0.4 re f`],
    ...[
      [46, 644, '3', 7],
      [50, 640, 'He'],
    ],
  ];
  assert.equal(await linesOf(pdf(page)), ['10^-6', '11_2', '12 3/8', '^3He']);
});

test('struck and white text is marked, but not underlined text or white on colour', async () => {
  const page = [
    ...[[50, 700, '9065'], `50 703 m ${50 + 2 * DIGIT} 703 l S`],
    ...[[50, 680, '12'], '50 678.5 m 61 678.5 l S'],
    ...['40 635 100 15 re f 1 g', [50, 660, '1'], [50, 640, 'Heading']],
  ];
  assert.equal(await linesOf(pdf(page)), ['~~90~~65', '12', '[hidden: 1]', 'Heading']);
});

test('symbol fonts give the signs that they show', async () => {
  const inFont = (font, text) => linesOf(pdf([[50, 700, text]]).replace('Helvetica', font));
  assert.equal(await inFont('Symbol', 'm'), ['μ']);
  assert.equal(await inFont('StandardSymbolsPS', 'm'), ['μ']);
  assert.equal(await inFont('ZapfDingbats', '48n'), ['✔✘■']);
});

test('columns as close as two words stay apart, by their heading or a line', async () => {
  const heading = [
    [50, 700, 'Name'],
    [100, 700, 'Rating'],
    [150, 700, 'Free'],
  ];
  const row = [
    [50, 685, 'Otter'],
    [141, 685, '5'],
    [150, 685, 'Yes'],
  ];
  assert.is((await linesOf(pdf([...heading, ...row])))[1], 'Otter | 5 | Yes');
  assert.equal(await linesOf(pdf([[141, 685, '5'], [150, 685, '7'], '148 680 m 148 700 l S'])), [
    '5 | 7',
  ]);
});

test('links, fields, ticks and comments stand by the text that they are about', async () => {
  const box = (x, name, value) =>
    `/Subtype /Widget /FT /Btn /T (${name}) /V /${value} /Rect [${x} 678 ${x + 10} 688] /AP << /N << /Yes 4 0 R >> >>`;
  const file = annotated(
    [
      [50, 700, '12 34'],
      [64, 680, 'Tea'],
      [164, 680, 'Milk'],
      [50, 660, 'Name:'],
    ],
    '/Subtype /Link /Rect [63 698 80 710] /A << /S /URI /URI (https://a.example/x) >>',
    '/Subtype /Highlight /Rect [49 698 62 710] /QuadPoints [49 710 62 710 49 698 62 698] /Contents (Sure?)',
    box(50, 'a', 'Yes'),
    box(150, 'b', 'Off'),
    '/Subtype /Widget /FT /Tx /T (n) /V (Ann) /Rect [82 657 200 670]',
  );
  assert.equal(await linesOf(file), [
    '12 [34](https://a.example/x)',
    '[Field a: [x] Yes] Tea | [Field b: [ ]] Milk',
    'Name: [Field n: Ann]',
    '[Highlighted: 12]',
    '[Comment: Sure?]',
  ]);
});

test('boxes that are drawn and not fields show their ticks', async () => {
  const page = [
    '50 699 9 9 re 150 699 9 9 re S 52 703 m 54 700 l 58 707 l S',
    [63, 700, 'Tea'],
    [163, 700, 'Milk'],
  ];
  assert.equal(await linesOf(pdf(page)), ['[x] Tea | [ ] Milk']);
});

test('a scan with only a page number for text is named, and its OCR is not hidden', async () => {
  const text = await textOf(pdf([PICTURE, [50, 20, '1'], '3 Tr', [60, 500, 'Read']], [PICTURE]));
  assert.match(text, '1\nRead\n[Not shown: a picture.');
  assert.match(text, '[Page 2 of 2]\n[No text layer on this page. If it is a scan');
});

test('an attached file is listed, and read by its path', async () => {
  const names =
    '/Names << /EmbeddedFiles << /Names [(d) << /F (d.csv) /EF << /F 9 0 R >> >>] >> >>';
  const file = pdf([[50, 700, 'See the data']])
    .replace('/Pages 2', `${names} /Pages 2`)
    .replace('trailer', '9 0 obj\n<< /Length 3 >>\nstream\n1,2\nendstream\nendobj\ntrailer');
  assert.match(await textOf(file), '[Attached files: d.csv (3 B). Read one as a.pdf/NAME.]');
  assert.is(await textOf(file, 'd.csv'), '1,2');
});

test('a page that is stored on its side reads the same', async () => {
  const page = ['0 1 -1 0 600 0 cm', [50, 500, '9065'], '50 503 m 61 503 l S'];
  assert.equal(await linesOf(pdf(page).replace('/Contents', '/Rotate 90 /Contents')), ['~~90~~65']);
});

test('a power or a word that is drawn after the rest of the page returns to its line', async () => {
  const end = 50 + 2 * DIGIT;
  const lines = [
    [50, 700, '10'],
    [end + 7, 700, 'cells'],
    [50, 680, '11'],
    [50, 660, '12'],
    [78, 660, '14'],
  ];
  const late = [
    [end, 704, '6', 7],
    [end, 678, '2', 7],
    [64, 660, '13'],
    [end + 12, 680, '99'],
  ];
  assert.equal(await linesOf(pdf([...lines, ...late])), ['10^6 cells', '11_2 | 99', '12 13 14']);
});

test('a power of a power is not more digits of the first', async () => {
  const page = [
    [50, 700, '2'],
    [50 + DIGIT, 704, '3', 7],
    [59.5, 707, '4', 5],
  ];
  assert.equal(await linesOf(pdf(page)), ['2^(3^4)']);
});

const ruled = (xs, ys) => [
  ...xs.map((x) => `${x} ${ys[0]} m ${x} ${ys.at(-1)} l S`),
  ...ys.map((y) => `${xs[0]} ${y} m ${xs.at(-1)} ${y} l S`),
];

test('each cell of a ruled table keeps its place, in whatever order they are drawn', () => {
  const cell = fc.record({
    text: fc.constantFrom('', '7', 'ab'),
    indent: fc.nat(25),
    turn: fc.nat(),
  });
  const cells = fc.array(cell, { minLength: 9, maxLength: 9 });
  const property = fc.asyncProperty(cells, async (body) => {
    const all = [...[...'ABC'].map((text) => ({ text, indent: 12, turn: 0 })), ...body];
    const drawn = all
      .map((each, at) => ({ ...each, x: 53 + 50 * (at % 3), y: 686 - 20 * Math.floor(at / 3) }))
      .sort((a, b) => a.turn - b.turn)
      .map(({ x, y, indent, text }) => [x + indent, y, text]);
    const rows = [0, 3, 6, 9].map((at) =>
      all
        .slice(at, at + 3)
        .map(({ text }) => text)
        .join(' | '),
    );
    const lines = ruled([50, 100, 150, 200], [700, 680, 660, 640, 620]);
    assert.equal(await linesOf(pdf([...lines, ...drawn])), rows);
  });
  return fc.assert(property, { seed: 1, numRuns: 25 });
});

test('a double line is one line, whatever lies near it elsewhere on the page', async () => {
  const cells = [
    [55, 686, 'A'],
    [110, 686, 'B'],
    [110, 666, '7'],
  ];
  const lines = [...ruled([50, 100, 102.5, 150], [700, 680, 660]), '98 100 m 98 200 l S'];
  assert.equal(await linesOf(pdf([...lines, ...cells])), ['A | B', ' | 7']);
});

test('a ruled cell that wraps is one cell, and a merged one is named', async () => {
  const page = [
    ...ruled([50, 120, 200], [700, 680, 650]),
    '160 680 m 160 650 l S',
    ...[
      [53, 686, 'Item'],
      [150, 686, 'Sold'],
      [53, 668, 'Pears picked'],
      [53, 656, 'in 2024'],
      [170, 662, '7'],
    ],
  ];
  assert.equal(await linesOf(pdf(page)), [
    'Item | Sold | ',
    'Pears picked in 2024 |  | 7',
    '[Merged: row 1, columns 2-3]',
  ]);
});

test('rows with no line between them stay rows, and a lone cell keeps its column', async () => {
  const row = (y, ...texts) => texts.map((text, at) => [53 + 50 * at, y, text]);
  const rows = [
    ...row(686, 'A', 'B', 'C'),
    ...row(668, 'x', '', '1'),
    ...row(656, 'y', '2', '3'),
    ...row(644, '', '4'),
  ];
  for (const lines of [[], ruled([50, 100, 150, 200], [700, 680, 640])]) {
    assert.equal(await linesOf(pdf([...lines, ...rows])), [
      'A | B | C',
      'x |  | 1',
      'y | 2 | 3',
      ' | 4 | ',
    ]);
  }
});

test('a page that breaks off says so', async () => {
  const [first, note] = await linesOf(pdf([[50, 700, 'Kept'], 'BT )', [50, 680, 'Lost']]));
  assert.is(first, 'Kept');
  assert.match(note, 'This page is damaged');
});

test.run();
