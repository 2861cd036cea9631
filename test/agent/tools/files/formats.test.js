import * as XLSX from '@e965/xlsx';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { docx, pdf, pptx, relations, xlsx, zip } from './documents.js';
import { read, refusal, withTools } from './rig.js';

const run = (text) => `<w:r><w:t>${text}</w:t></w:r>`;
const paragraph = (text) => `<w:p>${run(text)}</w:p>`;
const textBody = (text) => `<p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody>`;
const linesOf = async (path, content) => (await read(path, content)).split('\n');

for (const bookType of ['xlsx', 'xls']) {
  test(`an .${bookType} shows every sheet with addresses, ISO dates and merges`, async () => {
    const first = {
      '!ref': 'A1:D3',
      '!merges': [XLSX.utils.decode_range('A1:B1')],
      A1: { t: 's', v: 'Größe | a\nb' },
      A3: { t: 'n', v: 43831, z: 'm/d/yy' },
      B3: { t: 'n', v: 43831.5, z: 'm/d/yy h:mm' },
      C3: { t: 'n', v: 0.25, z: 'h:mm' },
      D3: { t: 'n', v: 0.1 + 0.2, z: '0%' },
    };
    const book = XLSX.utils.book_new(first, 'One');
    XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet([[0, false]]), 'Two');
    assert.equal(
      await linesOf(
        `BOOK.${bookType.toUpperCase()}`,
        XLSX.write(book, { type: 'buffer', bookType }),
      ),
      [
        '[Sheets: One | Two]',
        '',
        '[Sheet 1 of 2: One]',
        '[Merged: A1:B1]',
        'A1: Größe \\| a\\nb',
        'A3: 2020-01-01 | B3: 2020-01-01 12:00:00 | C3: 06:00:00 | D3: 0.3 [shown as 30%]',
        '',
        '[Sheet 2 of 2: Two]',
        'A1: 0 | B1: FALSE',
      ],
    );
  });
}

test('empty cells show their fill, however the workbook names the colour', async () => {
  const solid = (colour) => `<patternFill patternType="solid"><fgColor ${colour}/></patternFill>`;
  const fills = [
    '<gradientFill degree="90"><stop><color rgb="FFFF0000"/></stop><stop><color theme="4"/></stop></gradientFill>',
    solid('rgb="ff00b0f0"'),
    solid('indexed="13"'),
    solid('theme="0" tint="-0.1499"'),
    solid('theme="4" tint="0.5999"'),
  ];
  const cells = [...'ABCDE'].map((column, index) => `<c r="${column}1" s="${index + 1}"/>`);
  const [, row] = await linesOf('a.xlsx', xlsx(`<row r="1">${cells.join('')}</row>`, fills));
  assert.equal(row.split(' | '), [
    'A1: [fill gradient #FF0000 to #4F81BD]',
    'B1: [fill #00B0F0]',
    'C1: [fill #FFFF00]',
    'D1: [fill #D9D9D9]',
    'E1: [fill #B9CDE5]',
  ]);
});

test('a formula that was never calculated is not shown as 0, even in the last cell', async () => {
  const rows = `<row r="1"><c r="A1"><f>1-1</f><v>0</v></c></row>
    <row r="1048576"><c r="XFD1048576"><f>A1+1</f><v></v></c></row>`;
  assert.equal((await linesOf('a.xlsx', xlsx(rows))).slice(1), [
    'A1: 0 [=1-1]',
    'XFD1048576: [=A1+1] [not calculated]',
  ]);
});

test('a PDF table has a row on a line, when drawn by column and with empty cells', async () => {
  const table = [
    [50, 700, 'Item'],
    [50, 680, 'Pear'],
    [150, 700, 'Count'],
    [250, 700, 'Price'],
    [250, 680, '2.50'],
  ];
  assert.is(
    await read('a.pdf', pdf(table, [])),
    '[Page 1 of 2]\nItem | Count | Price\nPear |  | 2.50\n\n[Page 2 of 2]\n[No text layer on this page.]',
  );
});

test('two columns of prose in a PDF are read one after the other', async () => {
  const column = (x, side) =>
    [`the ${side} column starts up here`, `and the ${side} goes on until`, `${side} end.`].map(
      (text, index) => [x, 700 - 12 * index, text],
    );
  const drawn = [...column(50, 'left'), ...column(320, 'right')];
  assert.equal(
    (await linesOf('a.pdf', pdf(drawn))).slice(1),
    drawn.map(([, , text]) => text),
  );
});

test('a Chinese font with Unicode codes is read, and one with other codes is named', async () => {
  const withFont = (encoding, codes) =>
    pdf([[50, 700, 'TEXT']])
      .replace('(TEXT)', `<${codes}>`)
      .replace(
        '/Type1 /BaseFont /Helvetica',
        `/Type0 /BaseFont /STSong-Light /Encoding /${encoding} /DescendantFonts [<<
          /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light
          /FontDescriptor << /FontName /STSong-Light /Flags 6 >>
          /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>]`,
      );
  const text = await read('a.pdf', withFont('UniGB-UCS2-H', '53174eac00340032'));
  assert.is(text, '[Page 1 of 1]\n北京42');
  for (const encoding of ['GBK-EUC-H', 'Identity-H']) {
    assert.match(await read('a.pdf', withFont(encoding, 'b1b1')), 'text is left out');
  }
});

test('a PDF with no text layer says so', async () => {
  assert.match(await read('scan.pdf', pdf([], [])), '2 pages and no text layer');
});

test('a Word file shows tables, equations, footnotes, comments and headers', async () => {
  const cell = (text, settings = '') =>
    `<w:tc><w:tcPr>${settings}</w:tcPr>${paragraph(text)}</w:tc>`;
  const math = (text) => `<m:r><m:t>${text}</m:t></m:r>`;
  const body = `<w:p>${run('Claim')}<w:r><w:footnoteReference w:id="5"/></w:r></w:p>
    <w:p><m:oMath>${math('x&lt;')}<m:f><m:num>${math(1)}</m:num><m:den>${math(2)}</m:den></m:f></m:oMath></w:p>
    <w:tbl><w:tr>${cell('a', '<w:vMerge w:val="restart"/>')}${cell('b')}</w:tr>
    <w:tr>${cell('', '<w:vMerge/>')}${cell('d')}</w:tr></w:tbl>`;
  const file = docx(body, {
    footnotes: `<w:footnote w:id="5">${paragraph('Source')}</w:footnote>`,
    comments: `<w:comment w:id="0" w:author="Ann">${paragraph('Sure?')}</w:comment>`,
    header: paragraph('Draft'),
  });
  assert.equal((await linesOf('a.docx', file)).filter(Boolean), [
    'Claim[^1]',
    'x<1/2',
    'a | b',
    ' | d',
    '[Merged: rows 1-2, column 1]',
    '[^1]: Source',
    '[Comment 0 by Ann] Sure?',
    '[Header] Draft',
  ]);
});

test('slides come in the order shown, with tables, alt text, charts and notes', async () => {
  const point = (value) => `<c:pt idx="0"><c:v>${value}</c:v></c:pt>`;
  const file = pptx(
    {
      'slide10.xml': `${textBody('Caf&#233; &amp;lt;')}<p:sp><p:nvSpPr><p:cNvPr descr="A cat"/></p:nvSpPr></p:sp><c:chart r:id="../charts/c.xml"/>`,
      'slide2.xml': `<a:tbl><a:tr><a:tc>${textBody('007')}</a:tc><a:tc>${textBody('b')}</a:tc></a:tr></a:tbl>`,
    },
    {
      'ppt/slides/_rels/slide10.xml.rels': relations(
        ['chart', '../charts/c.xml'],
        ['notesSlide', '/ppt/n.xml'],
      ),
      'ppt/charts/c.xml': `<c:ser><c:tx>${point('Sales')}</c:tx><c:cat>${point('May')}</c:cat><c:val>${point(4)}</c:val></c:ser>`,
      'ppt/n.xml': `<p:notes><p:sp>${textBody('Smile')}</p:sp><p:sp><p:ph type="sldNum"/>${textBody(1)}</p:sp></p:notes>`,
    },
  );
  assert.equal(await linesOf('a.pptx', file), [
    '[Slide 1 of 2]',
    'Café &lt;',
    '[Alt text: A cat]',
    '[Chart]',
    'Sales | May: 4',
    '[Notes] Smile',
    '',
    '[Slide 2 of 2]',
    '007 | b',
  ]);
});

test('a slide with thousands of escaped characters is read whole', async () => {
  const file = pptx({ 'slide1.xml': textBody('&amp;&#233;'.repeat(3000)) });
  assert.is((await linesOf('a.pptx', file))[1], '&é'.repeat(3000));
});

test('Parquet keeps 64-bit integers exact, and shows dates and nulls', async () => {
  const columnData = [
    { name: 'id', data: [2n ** 62n + 1n, null], type: 'INT64' },
    { name: 'at', data: [new Date(0), null], type: 'TIMESTAMP' },
  ];
  const lines = await linesOf('a.parquet', Buffer.from(parquetWriteBuffer({ columnData })));
  assert.match(lines[0], '2 rows');
  assert.equal(lines.slice(1), [
    'id | at',
    '4611686018427387905 | 1970-01-01T00:00:00.000Z',
    'null | null',
  ]);
});

test('Parquet shows nested dates as dates, and every digit of a timestamp', async () => {
  const optional = { repetition_type: 'OPTIONAL' };
  const schema = [
    { name: 'root', num_children: 2 },
    { name: 'stay', ...optional, num_children: 1 },
    { name: 'day', ...optional, type: 'INT32', converted_type: 'DATE' },
    { name: 'at', ...optional, type: 'INT64', converted_type: 'TIMESTAMP_MICROS' },
  ];
  const columnData = [
    { name: 'stay', data: [{ day: new Date(0) }] },
    { name: 'at', data: [-1n] },
  ];
  const lines = await linesOf('a.parquet', Buffer.from(parquetWriteBuffer({ columnData, schema })));
  assert.is(lines[2], '{day: 1970-01-01} | 1969-12-31T23:59:59.999999Z');
});

test('a zip lists its members, which are read by path, also in a nested zip', () => {
  const inner = zip({ 'a.docx': docx(paragraph('Deep')) });
  const archive = zip({ 'dir\\é.txt': 'Hello', 'inner.zip': inner });
  return withTools({ 'a.zip': archive }, async ({ read_file, list_files }) => {
    assert.match(await read_file({ path: 'a.zip' }), '\ndir/é.txt (5 B)\ninner.zip');
    assert.match(await list_files({ path: 'a.zip' }), '\ndir/é.txt (5 B)\ninner.zip');
    assert.is(await read_file({ path: 'a.zip/dir/é.txt' }), 'Hello');
    assert.is(await read_file({ path: 'a.zip/inner.zip/a.docx' }), 'Deep');
    assert.match(await refusal(read_file({ path: 'a.zip/b' })), 'It holds dir/é.txt, inner.zip');
  });
});

test('a member that is too large or encrypted is refused without unpacking it', () => {
  const huge = zip({ member: 'x'.repeat(200_000) }, { level: 0 });
  huge.writeUInt32LE(2 ** 27 + 2 ** 20, huge.indexOf('PK\x01\x02') + 24);
  const locked = zip({ é: 'x' });
  locked[locked.indexOf('PK\x01\x02') + 8] |= 1;
  return withTools({ 'huge.zip': huge, 'locked.zip': locked }, async ({ read_file }) => {
    assert.match(await refusal(read_file({ path: 'huge.zip/member' })), 'would unpack to 129 MB');
    assert.match(await refusal(read_file({ path: 'locked.zip/é' })), 'password');
  });
});

test('a member that unpacks to more than it declares is refused, not cut short', () => {
  const archive = zip({ member: 'x'.repeat(200_000) });
  archive.writeUInt32LE(100, archive.indexOf('PK\x01\x02') + 24);
  return withTools({ 'a.zip': archive }, async ({ read_file }) => {
    assert.match(await refusal(read_file({ path: 'a.zip/member' })), 'wrong size or checksum');
  });
});

test('a document with a wrong or missing extension is known by its first bytes', async () => {
  assert.match(await read('download', pdf([[50, 700, 'Found']])), 'Found');
  assert.is(await read('a.xlsx', docx(paragraph('Found'))), 'Found');
});

test('a damaged document is an error that names it', async () => {
  assert.match(
    await refusal(read('a.docx', docx('').subarray(0, 300))),
    'a.docx could not be read',
  );
  assert.match(await refusal(read('a.pdf', '<html>Not found')), 'It begins: "<html>Not found"');
});

test.run();
