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

test.run();
