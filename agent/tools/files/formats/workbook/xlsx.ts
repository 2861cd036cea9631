// SheetJS reads the values. It drops fonts and drawings, and cuts some rich text short.
import { read, utils, type WorkSheet } from '@e965/xlsx';
import { checkbox, named } from '../blocks.js';
import { drawn } from '../drawing.js';
import { isOn, OfficeFile, Part, setting } from '../office.js';
import { child, childrenNamed, find, findAll, parseXml, type Element } from '../xml.js';
import type { Archive } from '../zip.js';
import { fillsOf } from './fills.js';
import { cellsOf, changesMeaning, marginLines, READ_OPTIONS, workbookToText } from './sheets.js';
import type { Cell, Fill, Font } from './sheets.js';

const GRADIENT = /<((?:\w+:)?gradientFill)\b(?:[^>]*\/>|.*?<\/\1>)/gs;
const UNTYPED_FORMULA_CELL = /<((?:\w+:)?c)\b(?![^>]*\st=)([^>]*>\s*<(?:\w+:)?f\b)/g;
// Sheets and their strings can be huge, so they are searched, and only the finds are parsed.
const SHARED_STRING = /<((?:\w+:)?si)\b[^>]*?(?:\/>|>.*?<\/\1>)/gs;
const ROW_OR_CELL = /<(?:\w+:)?row\b([^>]*)>|<((?:\w+:)?c)\b([^>]*?)(?:\/>|>(.*?)<\/\2>)/gs;
const RUN = /<(?:\w+:)?r[\s>]/;
const CONTROL_ID = /control [^>]*?shapeId=["'](\d+)/g;
const IN_CELL_PICTURE = /\svm=["']/;
const SCRIPTS: Record<string, Font['script']> = { superscript: 'super', subscript: 'sub' };
const NOT_SHOWN = {
  control: 'ActiveX control, not shown',
  oleObject: 'Embedded object',
  package: 'Embedded object',
};

interface Typography {
  /** By the number of a cell's style, where the font matters. */
  fonts: (Font | undefined)[];
  /** By the number of a shared string, where it is rich text. */
  runs: Map<number, Cell['runs']>;
}

export function xlsxToText(archive: Archive): string {
  const file = new OfficeFile(archive);
  const styleSheet = file.xml('xl/styles.xml');
  const fills = fillsOf(file, styleSheet);
  // SheetJS counts a gradient as several fills, which gives later cells the wrong one.
  file.rewrite(/^xl\/styles\.xml$/, (xml) => xml.replace(GRADIENT, ''));
  // It also gives the value 0 to a formula that was never calculated, unless the cell has a type.
  file.rewrite(/^xl\/worksheets\/[^/]+\.xml$/, (xml) =>
    xml.replace(UNTYPED_FORMULA_CELL, '<$1 t="n"$2'),
  );

  const workbook = read(file.toZip(), READ_OPTIONS);
  // A cell's style is the very object in this list, so its place there is the fill's number.
  const styles = (workbook as { Styles?: { Fills?: Fill[] } }).Styles?.Fills ?? [];
  const fillByStyle = new Map(styles.map((style, index) => [style, fills[index]]));
  const book = new Part(file, 'xl/workbook.xml');
  const entries = findAll(book.root, 'sheet');
  const typography = typographyOf(book, styleSheet);

  return workbookToText(
    workbook.SheetNames.map((name, index) => {
      const cells = workbook.Sheets[name];
      const part = book.follow(entries[index]);
      const source = file.source(part.path);
      for (const [, cell] of cellsOf(cells)) cell.fill = fillByStyle.get(cell.s as Fill);
      if (cells) addTypography(cells, source, typography);
      const isHidden = Boolean(workbook.Workbook?.Sheets?.[index]?.Hidden);
      // An xlsb has binary parts in place of these.
      const extras = entries.length > 0 ? extrasOf(part, source) : [];
      return { name, isHidden, cells, extras };
    }),
  );
}

function typographyOf(book: Part, styles: Element): Typography {
  const all = childrenNamed(find(styles, 'fonts'), 'font').map(fontOf);
  const fonts = childrenNamed(find(styles, 'cellXfs'), 'xf')
    .map(({ attributes }) => all[Number(attributes.fontId)])
    .map((font) => (changesMeaning(font) ? font : undefined));

  const runs: Typography['runs'] = new Map();
  const strings = book.file.source(
    book.related('sharedStrings')[0]?.path ?? 'xl/sharedStrings.xml',
  );
  for (const [index, item] of (RUN.test(strings)
    ? (strings.match(SHARED_STRING) ?? [])
    : []
  ).entries()) {
    if (RUN.test(item)) runs.set(index, runsOf(child(parseXml(item), 'si')));
  }
  return { fonts, runs };
}

function fontOf(font: Element): Font {
  return {
    name: setting(font, 'name') ?? setting(font, 'rFont'),
    script: SCRIPTS[setting(font, 'vertAlign') ?? ''],
    isStruck: isOn(child(font, 'strike')),
  };
}

function runsOf(text: Element | undefined): Cell['runs'] {
  const parts = text?.children.filter(({ name }) => name === 't' || name === 'r');
  return parts?.map((part) => {
    const font = child(part, 'rPr');
    const escaped = (child(part, 't') ?? part).text;
    const unescape = (_: string, code: string): string => String.fromCharCode(parseInt(code, 16));
    return { text: escaped.replace(/_x([\da-f]{4})_/gi, unescape), font: font && fontOf(font) };
  });
}

function addTypography(cells: WorkSheet, source: string, { fonts, runs }: Typography): void {
  const isPlain = runs.size === 0 && !fonts.some(Boolean);
  if (isPlain && !RUN.test(source) && !IN_CELL_PICTURE.test(source)) return;

  // A row or cell that gives no address follows the one before.
  let at = { r: -1, c: -1 };
  for (const [, row, , tag = '', content = ''] of source.matchAll(ROW_OR_CELL)) {
    const address = /\sr=["'](\w+)/.exec(row ?? tag)?.[1];
    if (row !== undefined) {
      at = { r: address ? Number(address) - 1 : at.r + 1, c: -1 };
      continue;
    }
    at = address ? utils.decode_cell(address) : { r: at.r, c: at.c + 1 };
    const cell = cells[address ?? utils.encode_cell(at)] as Cell | undefined;
    if (!cell) continue;
    cell.font = fonts[Number(/\ss=["'](\d+)/.exec(tag)?.[1] ?? 0)];
    if (/\st=["']s["']/.test(tag)) cell.runs = runs.get(Number(/>\s*(\d+)\s*</.exec(content)?.[1]));
    else if (RUN.test(content)) cell.runs = runsOf(child(parseXml(content), 'is'));
    else if (IN_CELL_PICTURE.test(tag) && cell.t === 'e') {
      cell.runs = [{ text: named('Picture or linked data, not shown') }];
    }
  }
}

function extrasOf(sheet: Part, source: string): string[] {
  const afterCells = source.slice(source.lastIndexOf('sheetData') + 1);
  const margins = [
    ...afterCells.matchAll(/<((?:\w+:)?(?:odd|even|first)(Header|Footer))>.*?<\/\1>/gs),
  ];
  const coloured = [...afterCells.matchAll(/conditionalFormatting [^>]*?sqref=["']([^"']+)/g)].map(
    ([, range]) => range,
  );
  const controlIds = new Set([...afterCells.matchAll(CONTROL_ID)].map(([, id]) => id));
  return [
    ...new Set(
      margins.flatMap(([xml, , kind]) =>
        marginLines(kind as 'Header', parseXml(xml).children[0]?.text ?? ''),
      ),
    ),
    ...(coloured.length > 0
      ? [named('Conditional formats, not shown', [...new Set(coloured)].join(' '))]
      : []),
    ...sheet.related('drawing').flatMap((part) => drawingLines(part, controlIds)),
    ...sheet.related('vmlDrawing').flatMap((part) => controlLines(part, sheet)),
    ...Object.entries(NOT_SHOWN).flatMap(([kind, words]) =>
      sheet.related(kind).map(({ path }) => named(words, '', path)),
    ),
  ];
}

function drawingLines(part: Part, controlIds: Set<string | undefined>): string[] {
  return (part.root.children.at(-1)?.children ?? []).flatMap((anchor) => {
    // A control has a hidden twin here, without its state.
    const isTwin =
      find(anchor, 'compatExt') ?? controlIds.has(find(anchor, 'cNvPr')?.attributes.id);
    const lines = isTwin ? [] : drawn(anchor, { part });
    const corner = find(anchor, 'from');
    const [c = 0, r = 0] = ['col', 'row'].map((name) => Number(child(corner, name)?.text ?? 0));
    return lines.length > 0
      ? [`[Drawn at ${utils.encode_cell({ r, c })}] ${lines.join('\n')}`]
      : [];
  });
}

/** Check boxes and their like are kept in an older kind of drawing, whose `<br>` is never closed. */
function controlLines({ file, path }: Part, sheet: Part): string[] {
  const source = file.source(path);
  if (!/ObjectType=["'](Checkbox|Radio|Drop|List)/.test(source)) return [];
  // LibreOffice saves the ticks only in each control's own part.
  const ticks = (/Checked>/.test(source) ? [] : sheet.related('ctrlProp'))
    .map(({ root }) => find(root, 'formControlPr')?.attributes ?? {})
    .filter(({ objectType }) => objectType === 'CheckBox' || objectType === 'Radio')
    .map(({ checked }) => checked === 'Checked');
  return findAll(parseXml(source.replace(/<br\s*\/?>/g, ' ')), 'shape').flatMap((shape) => {
    const data = child(shape, 'ClientData');
    const valueOf = (name: string): string | undefined => child(data, name)?.text.trim();
    const [c = 0, , r = 0] = valueOf('Anchor')?.split(',').map(Number) ?? [];
    const place = `[Drawn at ${utils.encode_cell({ r, c })}]`;
    const kind = data?.attributes.ObjectType;
    if (kind === 'Drop' || kind === 'List') {
      return `${place} ${named('List', `item ${valueOf('Sel') ?? 0} of ${valueOf('FmlaRange') ?? 'none'}`)}`;
    }
    if (kind !== 'Checkbox' && kind !== 'Radio') return [];
    const label = wordsIn(child(shape, 'textbox')).replace(/\s+/g, ' ').trim();
    return `${place} ${checkbox(ticks.shift() ?? valueOf('Checked') === '1')} ${label}`.trim();
  });
}

function wordsIn(element: Element | undefined): string {
  return (
    element?.nodes.map((node) => (typeof node === 'string' ? node : wordsIn(node))).join('') ?? ''
  );
}
