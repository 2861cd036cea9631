// Word, PowerPoint, OpenDocument, RTF and EPUB files, read in this process.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { documentToText } from '../../../../dist/agent/tools/files/formats/document.js';
import { docx, pptx, relations, zip } from './documents.js';
import { refusal } from './rig.js';

const textOf = (content, name = 'file') =>
  documentToText({ name, bytes: Buffer.from(content, 'latin1') });
const linesOf = async (content) => (await textOf(content)).split('\n').filter(Boolean);

const run = (text, look = '') => `<w:r><w:rPr>${look}</w:rPr><w:t>${text}</w:t></w:r>`;
const p = (content, settings = '') => `<w:p><w:pPr>${settings}</w:pPr>${content}</w:p>`;
const set = (name, value) => `<w:${name} w:val="${value}"/>`;
const mark = (type, form = '') =>
  `<w:r><w:fldChar w:fldCharType="${type}"><w:ffData>${form}</w:ffData></w:fldChar></w:r>`;
const code = (text) => `<w:r><w:instrText>${text}</w:instrText></w:r>`;
const field = (instruction, result, form) =>
  mark('begin', form) + code(instruction) + (result ? mark('separate') + result : '') + mark('end');
const math = (name, ...parts) => `<m:${name}>${parts.join('')}</m:${name}>`;
const term = (name, text) => math(name, math('r', math('t', text)));
const THREE_EIGHTHS = math('f', term('num', 3), term('den', 8));

const drawnRun = (text, attributes = '', fonts = '') =>
  `<a:r><a:rPr ${attributes}>${fonts}</a:rPr><a:t>${text}</a:t></a:r>`;
const shape = (paragraphs, identity = '<p:cNvPr/>') =>
  `<p:sp><p:nvSpPr>${identity}</p:nvSpPr><p:txBody>${paragraphs}</p:txBody></p:sp>`;

function odf(kind, body, styles = '', parts = {}) {
  return zip({
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    'content.xml': `<office:document-content><office:automatic-styles>${styles}</office:automatic-styles><office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
    ...parts,
  });
}
const textStyle = (name, properties) =>
  `<style:style style:name="${name}" style:family="text"><style:text-properties ${properties}/></style:style>`;
const span = (style, text) => `<text:span text:style-name="${style}">${text}</text:span>`;

function epub(chapters, parts = {}) {
  const names = Object.keys(chapters);
  const items = names.map((name) => `<item id="${name}" href="${encodeURI(name)}"/>`).reverse();
  const spine = names.map((name) => `<itemref idref="${name}"/>`);
  const page = (body) =>
    `<html><head><title/><link rel="stylesheet" href="a.css"/></head><body>${body}</body></html>`;
  return zip({
    mimetype: 'application/epub+zip',
    'META-INF/container.xml': '<container><rootfile full-path="book/a.opf"/></container>',
    'book/a.opf': `<package><manifest>${items.join('')}</manifest><spine>${spine.join('')}</spine></package>`,
    ...Object.fromEntries(names.map((name) => [`book/${name}`, page(chapters[name])])),
    ...parts,
  });
}

const SENTENCE = '10^6 H_2O 40 μg ~~90~~65 5 3/8';
const SENTENCES = {
  docx: docx(
    p(
      run(10) +
        run(6, set('rStyle', 'Power')) +
        run(' H') +
        run(2, set('vertAlign', 'subscript')) +
        run('O 40 ') +
        run('m', '<w:rFonts w:ascii="Symbol"/>') +
        run('g ') +
        run(9, '<w:dstrike/>') +
        run(0, '<w:strike/>') +
        run('65 5', set('strike', 0)) +
        math('oMath', THREE_EIGHTHS),
    ),
    {
      styles: `<w:style w:styleId="Power">${set('basedOn', 'Up')}</w:style><w:style w:styleId="Up"><w:rPr>${set('vertAlign', 'superscript')}</w:rPr></w:style>`,
    },
  ),
  pptx: pptx({
    's.xml': shape(
      `<a:p>${drawnRun(10)}${drawnRun(6, 'baseline="30000"')}${drawnRun(' H')}${drawnRun(2, 'baseline="-25000"')}
      ${drawnRun('O 40 \uF06Dg ', '', '<a:sym typeface="Symbol"/>')}${drawnRun(90, 'strike="sngStrike"')}
      ${drawnRun('65 5', 'strike="noStrike"')}<a14:m>${math('oMath', THREE_EIGHTHS)}</a14:m></a:p>`,
    ),
  }),
  odt: odf(
    'text',
    `<text:p>10${span('up', 6)} H${span('down', 2)}O 40<text:s/>${span('greek', 'm')}g ${span('gone', 90)}65 5<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame></text:p>`,
    textStyle('up', 'style:text-position="super 58%"') +
      textStyle('down', 'style:text-position="-33% 58%"') +
      textStyle('greek', 'style:font-name="Symbol"') +
      textStyle('gone', 'style:text-line-through-style="solid"'),
    {
      'Object 1/content.xml':
        '<?xml version="1.0"?><math><mfrac><mn>3</mn><mn>8</mn></mfrac></math>',
    },
  ),
  rtf: String.raw`{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}10{\super 6} H\sub 2\nosupersub O 40 {\f1 m}g \strike 90\strike0 65 5{\mmath{\*\moMath{\mf{\mfPr{\mtype skw}}{\mnum{\i{\mr 3}}}{\mden 8}}}{\mmathPict{\pict 00}}}}`,
  epub: epub(
    {
      'a.xhtml':
        '<p>10<span class="up">6</span> H<sub>2</sub>O 40 μg <s>90</s>65 5 <math><mfrac><mn>3</mn><mn>8</mn></mfrac></math></p>',
    },
    { 'book/a.css': '.up { vertical-align: super }' },
  ),
};
for (const [format, file] of Object.entries(SENTENCES)) {
  test(`powers, symbols, struck text and fractions keep their meaning in ${format}`, async () => {
    assert.is((await linesOf(file)).at(-1), SENTENCE);
  });
}

test('Word marks hidden and tracked text, and shows fields, forms and ruby', async () => {
  const body = [
    run(1, '<w:vanish/>') +
      run(240) +
      `<w:del><w:r><w:delText>a</w:delText></w:r></w:del><w:ins>${run('b')}</w:ins>`,
    `<w:fldSimple w:instr="MERGEFIELD Sum">${run('4,350')}</w:fldSimple>`,
    mark('begin') +
      code('IF ') +
      field('REF a', run('unprinted')) +
      field('REF b', code('nor this')) +
      mark('separate') +
      run('printed') +
      mark('end'),
    field('HYPERLINK "https://a.example/" \\l "top"', run('site')),
    field('FORMCHECKBOX', '', `<w:checkBox>${set('default', 0)}<w:checked/></w:checkBox>`),
    field(
      'FORMDROPDOWN',
      '',
      `<w:ddList>${set('result', 1)}${set('listEntry', 'Red')}${set('listEntry', 'Blue')}</w:ddList>`,
    ),
    run(5) + field('EQ \\f(3,\\r(2))'),
    field('DOCPROPERTY Fee') + field('XE "fees"'),
    `<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>${run('Age')}</w:sdtContent></w:sdt>`,
    `<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:tab/><w:ruby><w:rt>${run('はこ')}</w:rt><w:rubyBase>${run('函')}</w:rubyBase></w:ruby></w:r>`,
  ];
  assert.equal(await linesOf(docx(body.map((each) => p(each)).join(''))), [
    '[hidden: 1]240[deleted: a][inserted: b]',
    '4,350',
    'printed',
    '[site](https://a.example/#top)',
    '[x]',
    'Blue',
    '5 3/(√(2))',
    '[Field with no saved value: DOCPROPERTY Fee]',
    '[Not filled in: Age]',
    '☑\t函(はこ)',
  ]);
});

test("Word's lists and headings have the numbers that Word prints", async () => {
  const level = (index, format, pattern, start = 1) =>
    `<w:lvl w:ilvl="${index}">${set('start', start)}${set('numFmt', format)}${set('lvlText', pattern)}</w:lvl>`;
  const numbering = `<w:abstractNum w:abstractNumId="0">${level(0, 'decimal', '%1.', 14)}${level(1, 'lowerLetter', '%1(%2)')}</w:abstractNum>
    <w:abstractNum w:abstractNumId="1">${level(0, 'upperRoman', 'Part %1', 4)}</w:abstractNum>
    <w:num w:numId="1">${set('abstractNumId', 0)}</w:num><w:num w:numId="3">${set('abstractNumId', 1)}</w:num>
    <w:num w:numId="2">${set('abstractNumId', 0)}<w:lvlOverride w:ilvl="0">${set('startOverride', 1)}</w:lvlOverride></w:num>`;
  const styles = `<w:style w:styleId="T">${set('name', 'heading 1')}<w:pPr><w:numPr>${set('numId', 3)}</w:numPr></w:pPr></w:style>`;
  const list = (id, depth = 0) => `<w:numPr>${set('ilvl', depth)}${set('numId', id)}</w:numPr>`;
  const deleted = p(`<w:del>${run('x')}</w:del>`, `${list(1)}<w:rPr><w:del/></w:rPr>`);
  const items = (...settings) => settings.map((each) => p(run('x'), each)).join('');
  const body =
    items(set('pStyle', 'T'), list(1), list(1, 1), list(1, 1), '') +
    deleted +
    items(list(1), list(1, 1), list(2), list(2));
  assert.equal(await linesOf(docx(body, { numbering, styles })), [
    '# Part IV x',
    '14. x',
    '  14(a) x',
    '  14(b) x',
    'x',
    '[deleted: x]',
    '15. x',
    '  15(a) x',
    '1. x',
    '2. x',
  ]);
});

test('an equation keeps its structure', async () => {
  const sum = math(
    'nary',
    math('naryPr', '<m:chr m:val="∑"/>'),
    term('sub', 'i=1'),
    term('sup', 'n'),
    term('e', 'i'),
  );
  const square = math('sSup', term('e', '𝑥'), term('sup', 2));
  const equation = math(
    'oMath',
    square,
    math('r', math('t', '3=')),
    sum,
    math('r', math('t', '+')),
    math('f', term('num', 'a+b'), term('den', '2c')),
  );
  assert.is(await textOf(docx(p(equation))), 'x^2 3=∑_(i=1)^n i+(a+b)/(2c)');
});

const TABLE = [' | B | C', 'Wide |  | 1', ' |  | 2', '[Merged: rows 2-3, columns 1-2]'];

test('cells keep their columns past skipped and merged ones, in every format', async () => {
  const cell = (text, settings = '') => `<w:tc><w:tcPr>${settings}</w:tcPr>${p(run(text))}</w:tc>`;
  const word = `<w:tbl><w:tr><w:trPr>${set('gridBefore', 1)}</w:trPr>${cell('B')}${cell('C')}</w:tr>
    <w:tr>${cell('Wide', set('gridSpan', 2) + set('vMerge', 'restart'))}${cell(1)}</w:tr>
    <w:tr>${cell('', `${set('gridSpan', 2)}<w:vMerge/>`)}<w:sdt><w:sdtContent>${cell(2)}</w:sdtContent></w:sdt></w:tr></w:tbl>`;
  assert.equal(await linesOf(docx(word)), TABLE);

  const rtf = String.raw`{\rtf1\trowd\trleft1000\cellx2000\cellx3000\intbl B\cell C\cell\row
    \trowd\clvmgf\cellx2010\cellx3000 Wide\cell 1\cell\row\trowd\clvmrg\cellx2000\cellx3000\cell 2\cell\row}`;
  assert.equal(await linesOf(rtf), TABLE);

  const box = (text, spans = '') =>
    `<table:table-cell ${spans}><text:p>${text}</text:p></table:table-cell>`;
  const rows = [
    box('') + box('B') + box('C'),
    box('Wide', 'table:number-columns-spanned="2" table:number-rows-spanned="2"') + box(1),
    `<table:covered-table-cell table:number-columns-repeated="2"/>${box(2)}`,
  ].map((row) => `<table:table-row>${row}</table:table-row>`);
  assert.equal(await linesOf(odf('text', `<table:table>${rows.join('')}</table:table>`)), TABLE);
});

test('a row whose edge was dragged a little keeps its columns', async () => {
  const cell = (text, span = 1) =>
    `<w:tc><w:tcPr>${set('gridSpan', span)}</w:tcPr>${p(run(text))}</w:tc>`;
  const grid = [7, 2000, 2000].map((width) => `<w:gridCol w:w="${width}"/>`).join('');
  const word = `<w:tbl><w:tblGrid>${grid}</w:tblGrid><w:tr>${cell('A', 2)}${cell('B')}</w:tr>
    <w:tr><w:trPr>${set('gridBefore', 1)}</w:trPr>${cell(1)}${cell(2)}</w:tr></w:tbl>`;
  const rtf = String.raw`{\rtf1\trowd\cellx2000\cellx4000 A\cell B\cell\row\trowd\cellx2300\cellx4000 1\cell 2\cell\row}`;
  for (const file of [docx(word), rtf]) assert.equal(await linesOf(file), ['A | B', '1 | 2']);
});

test('a text box is read once, and a picture or an embedded object is named', async () => {
  const box = `<w:txbxContent>${p(run('In thousands'))}</w:txbxContent>`;
  const body = [
    `<mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent>`,
    '<w:drawing><wp:inline><wp:docPr descr="A cat"/><a:blip r:embed="media/a.png"/></wp:inline></w:drawing>',
    '<w:object><o:OLEObject ProgID="Excel.Sheet.12" r:id="embeddings/a.xlsx"/></w:object>',
  ].map((each) => p(`<w:r>${each}</w:r>`));
  const parts = {
    'word/_rels/document.xml.rels': relations(
      ['image', 'media/a.png'],
      ['package', 'embeddings/a.xlsx'],
    ),
  };
  assert.equal(await linesOf(docx(body.join(''), { parts })), [
    '[Text box] In thousands',
    '[Image: A cat](word/media/a.png)',
    '[Embedded object: Excel.Sheet.12](word/embeddings/a.xlsx)',
  ]);
});

test("a slide has its layout's list numbers and text, and marks a hidden shape", async () => {
  const item = (settings = '<a:pPr/>') => `<a:p>${settings}${drawnRun('x')}</a:p>`;
  const placeholder = '<p:cNvPr/><p:nvPr><p:ph idx="1"/></p:nvPr>';
  const inner = item('<a:pPr lvl="1"><a:buAutoNum type="romanLcParenBoth"/></a:pPr>');
  const numbered =
    '<a:lstStyle><a:lvl1pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:lvl1pPr></a:lstStyle>';
  const file = pptx(
    {
      's.xml':
        shape(item() + inner + inner + '<a:p/>' + item() + inner, placeholder) +
        shape(item(), '<p:cNvPr hidden="1"/>'),
    },
    {
      'ppt/slides/_rels/s.xml.rels': relations(['slideLayout', '../l.xml']),
      'ppt/l.xml': `<p:sldLayout><p:spTree>${shape(numbered + item(), placeholder)}${shape(`<a:p>${drawnRun('In euros')}</a:p>`)}</p:spTree></p:sldLayout>`,
    },
  );
  assert.equal((await linesOf(file)).slice(1), [
    '3. x',
    '  (i) x',
    '  (ii) x',
    '4. x',
    '  (i) x',
    '[hidden: x]',
    '[Layout] In euros',
  ]);
});

test("a chart's dates and percentages read as drawn, and SmartArt keeps its order", async () => {
  const data = (format, value) =>
    `<c:numRef><c:formatCode>${format}</c:formatCode><c:pt idx="0"><c:v>${value}</c:v></c:pt></c:numRef>`;
  const point = (id) =>
    `<dgm:pt modelId="${id}"><dgm:t><a:p>${drawnRun(id.replace('root', ''))}</a:p></dgm:t></dgm:pt>`;
  const link = (from, to, order) => `<dgm:cxn srcId="${from}" destId="${to}" srcOrd="${order}"/>`;
  const file = pptx(
    { 's.xml': '<c:chart r:id="c.xml"/><dgm:relIds r:dm="d.xml"/>' },
    {
      'ppt/slides/_rels/s.xml.rels': relations(['chart', 'c.xml'], ['diagramData', 'd.xml']),
      'ppt/slides/c.xml': `<c:chartSpace><c:date1904/><c:ser><c:cat>${data('mmm\\-yy', 43890)}</c:cat><c:val>${data('0%', 0.25)}</c:val></c:ser></c:chartSpace>`,
      'ppt/slides/d.xml': `<dgm:dataModel>${['root', 'Kiln', 'Rinse', 'Soak'].map(point).join('')}${link('root', 'Kiln', 1)}${link('root', 'Soak', 0)}${link('Soak', 'Rinse', 0)}</dgm:dataModel>`,
    },
  );
  assert.equal((await linesOf(file)).slice(1), [
    '[Chart]',
    'Series | 2024-03-01: 0.25 [shown as 25%]',
    '[SmartArt]',
    '- Soak',
    '  - Rinse',
    '- Kiln',
  ]);
});

test('an odt shows list numbers that go on, changes, notes and form controls', async () => {
  const list = (attributes) =>
    `<text:list text:style-name="L" ${attributes}><text:list-item><text:p>x</text:p></text:list-item></text:list>`;
  const body = `<text:tracked-changes>
      <text:changed-region text:id="d"><text:deletion><office:change-info><text:p>Why</text:p></office:change-info><text:p>90</text:p></text:deletion></text:changed-region>
      <text:changed-region text:id="i"><text:insertion/></text:changed-region></text:tracked-changes>
    <office:forms><form:form><form:checkbox form:id="c" form:current-state="checked" form:label="Paid"/></form:form></office:forms>
    ${list('')}${list('text:continue-numbering="true"')}${list('')}
    <text:p><text:change text:change-id="d"/><text:change-start text:change-id="i"/>65<text:change-end text:change-id="i"/> <draw:control draw:control="c"/><text:note><text:note-citation>*</text:note-citation><text:note-body><text:p>Net</text:p></text:note-body></text:note></text:p>
    <text:section text:display="none"><text:p>Draft</text:p></text:section>`;
  const styles =
    '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="A" style:num-suffix=")" text:start-value="3"/></text:list-style>';
  assert.equal(await linesOf(odf('text', body, styles)), [
    'C) x',
    'D) x',
    'C) x',
    '[deleted: 90][inserted: 65] [x] Paid[^*]',
    '[hidden: Draft]',
    '[^*]: Net',
  ]);
});

test('an odp shows hidden slides and notes', async () => {
  const frame = (text) =>
    `<draw:frame><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame>`;
  const page = `<draw:page draw:style-name="P">${frame('Title')}<presentation:notes>${frame('Smile')}</presentation:notes></draw:page>`;
  const styles =
    '<style:style style:name="P" style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>';
  assert.equal(await linesOf(odf('presentation', page, styles)), [
    '[Slide 1 of 1, hidden]',
    'Title',
    '[Notes] Smile',
  ]);
});

test("RTF decodes each font's code page, and shows forms, notes and pictures", async () => {
  const file = String.raw`{\rtf1\ansi\ansicpg1251{\fonttbl\f0 Arial;\f1\fcharset128 Mincho;}{\info{\title No}}{\header Draft\par}
\'c4\'e0 {\f1 \'94\'9f} \uc2\u8364\'88?5\par
{\listtext 3.\tab}{\v 1}240{\footnote Net}{\*\unknown No}\par
{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}{\*\shppict{\pict\bin2 }}}}{\nonshppict{\pict 00}}}`;
  assert.equal(await linesOf(file), [
    'Да 函 €5',
    '3. [hidden: 1]240[^1]',
    '[x][Image]',
    '[^1]: Net',
    '[Header] Draft',
  ]);
});

test('any text survives RTF, and a file cut anywhere says so', async () => {
  const escaped = (text) =>
    text.replace(/[^]/g, (char) => `\\u${(char.charCodeAt(0) << 16) >> 16}?`);
  const property = fc.asyncProperty(
    fc.string({ unit: 'grapheme' }),
    fc.nat(),
    async (text, cut) => {
      const file = `{\\rtf1 <${escaped(text)}>}`;
      assert.is(await textOf(file), `<${text}>`);
      assert.match(await textOf(file.slice(0, 6 + (cut % (file.length - 6)))), 'cut short');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a book is read in the order of its spine, and names its pictures', async () => {
  const file = epub({
    'z 1.xhtml': '<p><a id="x"/>One</p>',
    'a.xhtml': '<p><img src="i/map.png"/></p>',
  });
  assert.equal(await linesOf(file), [
    '[Section 1 of 2: book/z 1.xhtml]',
    'One',
    '[Section 2 of 2: book/a.xhtml]',
    '[Image](book/i/map.png)',
  ]);
});

test('a locked, empty or boundless document is refused with the cause', async () => {
  const drm = {
    'META-INF/encryption.xml': '<encryption><CipherReference URI="book/a.xhtml"/></encryption>',
  };
  const password = { 'META-INF/manifest.xml': '<manifest><manifest:encryption-data/></manifest>' };
  const endless =
    '<table:table><table:table-row table:number-rows-repeated="999999999"/></table:table>';
  for (const [file, cause] of [
    [epub({ 'a.xhtml': '' }, drm), 'protected by DRM'],
    [odf('text', '', '', password), 'protected by a password'],
    [odf('text', endless), 'repeats over 1000000 cells'],
    [
      docx(`<w:tbl><w:tr><w:trPr>${set('gridBefore', 1e9)}</w:trPr></w:tr></w:tbl>`),
      'over 1000 columns',
    ],
    [docx('', { parts: { 'word/document.xml': '' } }), 'word/document.xml is missing or empty'],
    [`{\\rtf1${'{'.repeat(1000)}`, 'nests over 500'],
  ]) {
    assert.match(await refusal(textOf(file)), cause);
  }
});

test('raw UTF-8 in RTF is read as UTF-8, beside escapes in the code page', async () => {
  assert.is(await textOf(Buffer.from(String.raw`{\rtf1\ansi 5½ μg 😊 \'e9}`)), '5½ μg 😊 é');
  assert.is(await textOf(Buffer.from('\uFEFF{\\rtf1 Zoë}'), 'a.rtf'), 'Zoë');
});

test('a table inside an RTF cell leaves the outer columns as they are', async () => {
  const row = String.raw`\trowd\cellx2000\cellx4000\pard\intbl`;
  const inner = String.raw`\itap2 2\nestcell 3\nestcell{\*\nesttableprops\trowd\cellx500\cellx900\nestrow}`;
  const rtf = String.raw`{\rtf1${row} A\cell B\cell\row${row} 1\cell${inner}\pard\intbl\cell\row}`;
  assert.equal(await linesOf(rtf), ['A | B', '1 | 2 \\| 3']);
});

test('a file or a part of it that is cut short is refused, not read in part', async () => {
  const parts = { 'word/document.xml': `<w:document><w:body>${p(run('10'))}` };
  assert.match(await refusal(textOf(docx('', { parts }))), 'word/document.xml is cut short');
  assert.match(await refusal(textOf(docx('').subarray(0, 400))), 'damaged or cut short');
});

test.run();
