// Small documents, written out part by part.
import { zipSync } from 'fflate';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const WORD = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main" xmlns:m="${SCHEMAS}/officeDocument/2006/math"`;
const SHEET = `xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${RELATIONS}"`;

export function zip(files, options) {
  const entries = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), options));
}

function office(parts, types = {}) {
  const overrides = Object.entries(types).map(
    ([part, type]) =>
      `<Override PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.${type}+xml"/>`,
  );
  const list = `<Types xmlns="${SCHEMAS}/package/2006/content-types">${overrides.join('')}</Types>`;
  return zip({ '[Content_Types].xml': list, ...parts });
}

/** Each pair is a kind and a target; its id is its target. */
export function relations(...pairs) {
  const items = pairs.map(
    ([kind, to]) => `<Relationship Id="${to}" Type="${RELATIONS}/${kind}" Target="${to}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join('')}</Relationships>`;
}

/** A cell with `s="n"` has the nth of `fills`, from 1. */
export function xlsx(rows, fills = [], parts = {}) {
  const allFills = ['<patternFill patternType="none"/>', ...fills];
  const styles = allFills.map((_, index) => `<xf numFmtId="0" fillId="${index}"/>`);
  return office(
    {
      'xl/workbook.xml': `<workbook ${SHEET}><sheets><sheet name="S" sheetId="1" r:id="worksheets/sheet1.xml"/></sheets></workbook>`,
      'xl/_rels/workbook.xml.rels': relations(['worksheet', 'worksheets/sheet1.xml']),
      'xl/worksheets/sheet1.xml': `<worksheet ${SHEET}><dimension ref="A1:XFD1048576"/><sheetData>${rows}</sheetData></worksheet>`,
      'xl/styles.xml': `<styleSheet ${SHEET}><fills>${allFills.map((fill) => `<fill>${fill}</fill>`).join('')}</fills><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
      'xl/theme/theme1.xml': `<a:theme><a:clrScheme><a:lt1><a:sysClr val="window" lastClr="FFFFFF"/></a:lt1><a:accent1><a:srgbClr val="4F81BD"/></a:accent1></a:clrScheme></a:theme>`,
      ...parts,
    },
    {
      'xl/workbook.xml': 'spreadsheetml.sheet.main',
      'xl/worksheets/sheet1.xml': 'spreadsheetml.worksheet',
      'xl/styles.xml': 'spreadsheetml.styles',
      ...(parts['xl/sharedStrings.xml'] && {
        'xl/sharedStrings.xml': 'spreadsheetml.sharedStrings',
      }),
    },
  );
}

export function docx(
  body,
  { footnotes = '', comments = '', header = '', styles = '', numbering = '', parts } = {},
) {
  return office({
    'word/document.xml': `<w:document ${WORD}><w:body>${body}</w:body></w:document>`,
    'word/footnotes.xml': `<w:footnotes ${WORD}>${footnotes}</w:footnotes>`,
    'word/comments.xml': `<w:comments ${WORD}>${comments}</w:comments>`,
    'word/header1.xml': `<w:hdr ${WORD}>${header}</w:hdr>`,
    'word/styles.xml': `<w:styles ${WORD}>${styles}</w:styles>`,
    'word/numbering.xml': `<w:numbering ${WORD}>${numbering}</w:numbering>`,
    ...parts,
  });
}

/** `slides` maps a part's name to its shapes, in the order shown. */
export function pptx(slides, parts) {
  const names = Object.keys(slides);
  const ids = names.map((name, index) => `<p:sldId id="${256 + index}" r:id="slides/${name}"/>`);
  return office({
    'ppt/presentation.xml': `<p:presentation><p:sldIdLst>${ids.join('')}</p:sldIdLst></p:presentation>`,
    'ppt/_rels/presentation.xml.rels': relations(
      ...names.map((name) => ['slide', `slides/${name}`]),
    ),
    ...Object.fromEntries(
      names.map((name) => [`ppt/slides/${name}`, `<p:sld>${slides[name]}</p:sld>`]),
    ),
    ...parts,
  });
}

/** Each page is a list of `[x, y, text, size]` or bare operators, in the order drawn. */
export function pdf(...pages) {
  const font = '<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>';
  const shown = (x, y, text, size = 10) => `BT /F ${size} Tf ${x} ${y} Td (${text}) Tj ET`;
  const kids = pages.map((_, index) => `${3 + 2 * index} 0 R`);
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${kids.join(' ')}] >>`,
    ...pages.flatMap((page, index) => {
      const drawn = page
        .map((item) => (typeof item === 'string' ? item : shown(...item)))
        .join('\n');
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources ${font} /Contents ${4 + 2 * index} 0 R >>`,
        `<< /Length ${drawn.length} >>\nstream\n${drawn}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return `%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF`;
}
