// Writes the sample's binary attachments, which are committed. All of their content is invented.
import { writeFileSync } from 'node:fs';
import { zipSync } from 'fflate';

// A fixed date, so that a second run writes the same bytes.
const MODIFIED = new Date(2024, 0, 1);
const SCHEMAS = 'http://schemas.openxmlformats.org';
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const SPREADSHEET = `${SCHEMAS}/spreadsheetml/2006/main`;

/** Saves an archive whose members are given as lists of lines. */
function saveZip(name, members) {
  const files = Object.entries(members).map(([path, lines]) => [
    path,
    Buffer.from(`${lines.join('\n')}\n`),
  ]);
  const target = new URL(`../assets/sample/${name}`, import.meta.url);
  writeFileSync(target, zipSync(Object.fromEntries(files), { mtime: MODIFIED }));
}

function relationships(targetByType) {
  return [
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">`,
    ...Object.entries(targetByType).map(
      ([type, target]) =>
        `<Relationship Id="${type}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
    ),
    '</Relationships>',
  ];
}

function contentTypes(typeByPart) {
  return [
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">`,
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    ...Object.entries(typeByPart).map(
      ([part, type]) =>
        `<Override PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.${type}+xml"/>`,
    ),
    '</Types>',
  ];
}

function saveDocument(name, paragraphs) {
  saveZip(name, {
    '[Content_Types].xml': contentTypes({ 'word/document.xml': 'wordprocessingml.document.main' }),
    '_rels/.rels': relationships({ officeDocument: 'word/document.xml' }),
    'word/document.xml': [
      `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"><w:body>`,
      ...paragraphs.map((text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`),
      '</w:body></w:document>',
    ],
  });
}

/** Each row is a label, a value and perhaps a colour. SheetJS cannot write fills. */
function saveWorkbook(name, rows) {
  const colours = [...new Set(rows.flatMap(([, , colour]) => colour ?? []))];
  const cell = (address, value, style) =>
    typeof value === 'number'
      ? `<c r="${address}" s="${style}"><v>${value}</v></c>`
      : `<c r="${address}" s="${style}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const row = ([label, value, colour], index) => {
    const [number, style] = [index + 1, colours.indexOf(colour) + 1];
    return `<row r="${number}">${cell(`A${number}`, label, style)}${cell(`B${number}`, value, style)}</row>`;
  };

  saveZip(name, {
    '[Content_Types].xml': contentTypes({
      'xl/workbook.xml': 'spreadsheetml.sheet.main',
      'xl/worksheets/sheet1.xml': 'spreadsheetml.worksheet',
      'xl/styles.xml': 'spreadsheetml.styles',
    }),
    '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
    'xl/_rels/workbook.xml.rels': relationships({
      worksheet: 'worksheets/sheet1.xml',
      styles: 'styles.xml',
    }),
    'xl/workbook.xml': [
      `<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONSHIPS}">`,
      '<sheets><sheet name="Plots" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    ],
    'xl/worksheets/sheet1.xml': [
      `<worksheet xmlns="${SPREADSHEET}"><sheetData>`,
      ...rows.map(row),
      '</sheetData></worksheet>',
    ],
    'xl/styles.xml': styles(colours),
  });
}

function styles(colours) {
  // Excel reserves the first two fills.
  const reserved = ['none', 'gray125'];
  return [
    `<styleSheet xmlns="${SPREADSHEET}"><fonts><font><sz val="11"/></font></fonts><fills>`,
    ...reserved.map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`),
    ...colours.map(
      (rgb) =>
        `<fill><patternFill patternType="solid"><fgColor rgb="FF${rgb}"/></patternFill></fill>`,
    ),
    '</fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>',
    '<cellXfs><xf fillId="0"/>',
    ...colours.map((_, index) => `<xf fillId="${reserved.length + index}" applyFill="1"/>`),
    '</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>',
    '</styleSheet>',
  ];
}

saveDocument('minutes.docx', [
  'Minutes of the Nether Wicken village meeting',
  'Motion to repaint the hall: proposed by Priya Oakden, seconded by Tom Halloran.',
  'Motion to repair the footbridge: proposed by Edith Marsh, seconded by Priya Oakden.',
  'Motion to move the summer fair: proposed by Tom Halloran, seconded by Edith Marsh.',
]);

saveWorkbook('allotments.xlsx', [
  ['Plot', 'Area (square metres)'],
  ['Alder', 120, '00FF00'],
  ['Birch', 250],
  ['Cedar', 90, 'FFFF00'],
  ['Damson', 200, '00FF00'],
  ['Elder', 160, 'FF0000'],
  ['Fir', 75, '00FF00'],
]);

saveZip('rainfall.zip', {
  'Ashby.csv': ['month,millimetres', 'April,48', 'May,131', 'June,39'],
  'Corrie.csv': ['month,millimetres', 'April,88', 'May,79', 'June,92'],
  'Dunmere.csv': ['month,millimetres', 'April,97', 'May,54', 'June,70'],
});

saveZip('depot.zip', {
  'README.txt': ['The price list in force is prices-summer.csv.', 'The others are for reference.'],
  'orders.csv': [
    'item,quantity,status',
    'rope,12,shipped',
    'lantern,30,cancelled',
    'anchor,5,shipped',
    'lantern,9,shipped',
    'rope,7,pending',
  ],
  'prices-spring.csv': ['item,price', 'rope,17.00', 'lantern,22.50', 'anchor,131.00'],
  'prices-summer.csv': ['item,price', 'rope,18.50', 'lantern,24.75', 'anchor,140.40'],
});

saveZip('trail.zip', {
  'barn.txt': ['Letter: o', 'Next: gate.txt'],
  'gate.txt': ['Letter: n', 'The trail ends here.'],
  'mill.txt': ['Letter: r', 'Next: barn.txt'],
  'pond.txt': ['Letter: s', 'Next: gate.txt'],
  'start.txt': ['Letter: h', 'Next: well.txt'],
  'well.txt': ['Letter: e', 'Next: mill.txt'],
});
