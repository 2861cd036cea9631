import { readFileSync } from 'node:fs';
import * as XLSX from '@e965/xlsx';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { documentToText } from '../../../../dist/agent/tools/files/formats/document.js';
import { relations, xlsx, zip } from './documents.js';

const linesOf = async (name, bytes) => (await documentToText({ bytes, name })).split('\n');

// One workbook, as LibreOffice saves it in each format.
for (const name of ['styled.xlsx', 'styled.xls', 'styled.ods']) {
  test(`${name} shows powers, symbols, struck text, its chart and what is hidden`, async () => {
    const bytes = readFileSync(new URL(`../../../fixtures/workbooks/${name}`, import.meta.url));
    const text = (await linesOf(name, bytes)).join('\n');
    for (const wanted of [
      '\nA1: 10^6 cells | B1: 40 μg | C1: ~~90~~65\nA2: ✓ | B2: ~~12~~ | ',
      'https://x.example/?a=1&b=2',
      '\n[Columns that are hidden: D]\n',
      '\nA3: 5 | B3: 7 [hidden row]\n',
      'C4: red [fill #FFFF00] [comment: hi]\n',
      ' spaces\\nline | B5: 12 [=A3+B3] | C5: 2020-01-02 | E5: 0.25 [shown as 25%]',
      '[Header] In thousands',
      ': Sales]',
      '[Sheet 2 of 2: Hid, hidden]',
    ]) {
      assert.ok(text.includes(wanted), `${wanted} is not in ${text}`);
    }
  });
}

test('rich text is whole, whatever its runs look like', async () => {
  const rich =
    '<t>a</t><r><t/></r><r>\n<rPr><b/></rPr><t xml:space="preserve"> b_x000A_</t></r><r><t>c</t></r><rPh><t>x</t></rPh>';
  const file = xlsx(`<row><c t="s"><v>2</v></c><c t="inlineStr"><is>${rich}</is></c></row>`, [], {
    'xl/sharedStrings.xml': `<sst><si><t/></si><si><t>plain</t></si><si>${rich}</si></sst>`,
  });
  assert.equal((await linesOf('a.xlsx', file)).slice(1), ['A1: a b\\nc | B1: a b\\nc']);
});

test('check boxes show their place, state and label', async () => {
  const box = (row, label, state) =>
    `<v:shape><v:textbox><div><font>${label}</font></div></v:textbox><x:ClientData ObjectType="Checkbox"><x:Anchor>1, 0, ${row}, 0, 2, 0, 3, 0</x:Anchor>${state}</x:ClientData></v:shape>`;
  const file = xlsx('', [], {
    'xl/worksheets/_rels/sheet1.xml.rels': relations(['vmlDrawing', '../v.vml']),
    'xl/v.vml': `<xml>${box(0, 'Green<br>tea', '<x:Checked>1</x:Checked>')}${box(1, 'Milk', '')}</xml>`,
  });
  assert.equal((await linesOf('a.xlsx', file)).slice(2), [
    '[Drawn at B1] [x] Green tea',
    '[Drawn at B2] [ ] Milk',
  ]);
});

test('an ods repeats its cells, but not the empty million that end a sheet', async () => {
  const row = (times, cells) =>
    `<t:table-row t:number-rows-repeated="${times}">${cells}</t:table-row>`;
  const empty = '<t:table-cell t:number-columns-repeated="16000"/>';
  const seven = '<t:table-cell t:number-columns-repeated="2" o:value="7"><p>7</p></t:table-cell>';
  const sheet = (rows) =>
    zip({
      'content.xml': `<d><o:spreadsheet><t:table t:name="S">${rows}</t:table></o:spreadsheet></d>`,
    });
  assert.equal((await linesOf('a.ods', sheet(row(2, seven + empty) + row(1e6, empty)))).slice(1), [
    'A1: 7 | B1: 7',
    'A2: 7 | B2: 7',
  ]);
  assert.match(await linesOf('a.ods', sheet(row(1e9, seven))).catch(String), 'over 2000000 cells');
});

test('an xlsb is read too', async () => {
  const book = XLSX.utils.book_new(XLSX.utils.aoa_to_sheet([['a', 1]]), 'S');
  const bytes = XLSX.write(book, { type: 'buffer', bookType: 'xlsb' });
  assert.equal((await linesOf('a.xlsb', bytes)).slice(1), ['A1: a | B1: 1']);
});

for (const name of ['ticks.xlsx', 'ticks.xls', 'ticks.ods']) {
  test(`${name} shows its text box, and each check box once with its state`, async () => {
    const bytes = readFileSync(new URL(`../../../fixtures/workbooks/${name}`, import.meta.url));
    const text = (await linesOf(name, bytes)).join('\n');
    assert.equal(text.match(/(\[.\] )?(Paid|Sent)/g), ['[x] Paid', '[ ] Sent']);
    assert.match(text, 'Rate is 17');
  });
}

test.run();
