// SheetJS reads the values of the old binary format. It drops fonts and drawn objects, which are
// read here from the records that [MS-XLS] describes.
import { createRequire } from 'node:module';
import { CFB, read, set_cptable, utils, type WorkSheet } from '@e965/xlsx';
import { checkbox, named } from '../blocks.js';
import { describeFill } from './fills.js';
import { cellsOf, changesMeaning, marginLines, READ_OPTIONS, workbookToText } from './sheets.js';
import type { Cell, Fill, Font } from './sheets.js';

// Only old workbooks need the code pages, which are slow to load.
set_cptable(createRequire(import.meta.url)('@e965/xlsx/dist/cpexcel'));

const RECORD = {
  begin: 0x809,
  end: 0x0a,
  continued: 0x3c,
  sheet: 0x85,
  font: 0x31,
  style: 0xe0,
  strings: 0xfc,
  stringCell: 0xfd,
  numberCells: 0xbd,
  object: 0x5d,
  objectText: 0x1b6,
  chartText: 0x100d,
  header: 0x14,
  footer: 0x15,
};
/** Those that start with a row, a column and a style: string, label, two of numbers, formula. */
const CELL_RECORDS = new Set([RECORD.stringCell, 0x204, 0x203, 0x27e, 0x06]);
const OBJECT = { chart: 5, picture: 8, checkBox: 11, radio: 12, note: 25 };
/** Excel keeps the state in the second of these parts, and LibreOffice in the first. */
const CHECK_PARTS = [0x0a, 0x12];
const EXCEL_97 = 0x600;
const STRING_FLAGS = { isWide: 1, hasPhonetics: 4, hasRuns: 8 };
const STRUCK_FLAG = 8;
/** No font has this number. */
const SKIPPED_FONT = 4;

interface CompoundFiles {
  parse(bytes: Buffer): { FileIndex: { name: string; content: Buffer }[] };
}

interface BiffRecord {
  type: number;
  data: Buffer;
  /** The records that continue a long one. */
  rest: Buffer[];
}

type RunStarts = [start: number, font: Font | undefined][];

interface Typography {
  /** By the number of a cell's style. */
  fonts: (Font | undefined)[];
  /** By the number of a shared string. */
  runs: RunStarts[];
}

export function xlsToText(bytes: Buffer): string {
  const streams = streamsOf(bytes);
  if (streams.has('encryptedpackage')) throw new Error('It is protected by a password.');
  const content = streams.get('workbook') ?? streams.get('book');
  if (!content) {
    throw new Error('Of the old Office formats only .xls is supported. Convert it first.');
  }

  const workbook = read(bytes, READ_OPTIONS);
  const sheets = workbook.SheetNames.map((name, index) => {
    const cells = workbook.Sheets[name];
    for (const [, cell] of cellsOf(cells)) {
      const { patternType, fgColor, bgColor } = (cell.s ?? {}) as Fill;
      cell.fill = describeFill(patternType, fgColor?.rgb, bgColor?.rgb);
    }
    const isHidden = Boolean(workbook.Workbook?.Sheets?.[index]?.Hidden);
    return { name, isHidden, cells, extras: [] as string[] };
  });

  try {
    const stream = Buffer.from(content);
    const globals = recordsFrom(stream, 0);
    if (globals[0]?.data.readUInt16LE(0) !== EXCEL_97) throw new RangeError('Too old');
    const typography = typographyOf(globals);
    const starts = ofType(globals, RECORD.sheet).map(({ data }) => data.readUInt32LE(0));
    for (const [index, sheet] of sheets.entries()) {
      const records = recordsFrom(stream, starts[index] ?? stream.length);
      if (sheet.cells) addTypography(sheet.cells, records, typography);
      sheet.extras = extrasOf(records);
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    sheets[0]?.extras.push('[The fonts and drawn objects of this workbook could not be read.]');
  }
  return workbookToText(sheets);
}

function streamsOf(bytes: Buffer): Map<string, Buffer> {
  try {
    const { FileIndex: files } = (CFB as CompoundFiles).parse(bytes);
    return new Map(files.map(({ name, content }) => [name.toLowerCase(), content]));
  } catch (error) {
    throw new Error('It is damaged or cut short.', { cause: error });
  }
}

/** One sheet's records, or the workbook's own. Of a chart inside, only the texts are kept. */
function recordsFrom(stream: Buffer, start: number): BiffRecord[] {
  const records: BiffRecord[] = [];
  for (let at = start, depth = 0; at + 4 <= stream.length;) {
    const type = stream.readUInt16LE(at);
    const data = stream.subarray(at + 4, (at += 4 + stream.readUInt16LE(at + 2)));
    if (type === RECORD.begin) depth++;
    if (type === RECORD.end && --depth <= 0) break;
    if (depth > 1 && type !== RECORD.chartText) continue;
    if (type === RECORD.continued) records.at(-1)?.rest.push(data);
    else records.push({ type, data, rest: [] });
  }
  return records;
}

function ofType(records: BiffRecord[], wanted: number): BiffRecord[] {
  return records.filter(({ type }) => type === wanted);
}

/** Characters, after a byte that says how wide they are. */
function charactersAt(data: Buffer, at: number, count = data.length): string {
  const isWide = (data.readUInt8(at) & STRING_FLAGS.isWide) !== 0;
  return data.toString(isWide ? 'utf16le' : 'latin1', at + 1, at + 1 + count * (isWide ? 2 : 1));
}

function typographyOf(globals: BiffRecord[]): Typography {
  const all = ofType(globals, RECORD.font).map(({ data }): Font => ({
    isStruck: (data.readUInt16LE(2) & STRUCK_FLAG) !== 0,
    script: ([undefined, 'super', 'sub'] as const)[data.readUInt16LE(8)],
    name: charactersAt(data, 15, data.readUInt8(14)),
  }));
  all.splice(SKIPPED_FONT, 0, {});
  const fonts = ofType(globals, RECORD.style)
    .map(({ data }) => all[data.readUInt16LE(0)])
    .map((font) => (changesMeaning(font) ? font : undefined));
  const [strings] = ofType(globals, RECORD.strings);
  return { fonts, runs: strings && all.some(changesMeaning) ? runStartsOf(strings, all) : [] };
}

function runStartsOf({ data, rest }: BiffRecord, fonts: Font[]): RunStarts[] {
  const bytes = Buffer.concat([data, ...rest]);
  let total = 0;
  const ends = [data, ...rest].map(({ length }) => (total += length));
  let [at, piece] = [8, 0];
  const next = (size: number): number => bytes.readUIntLE((at += size) - size, size);

  const strings: RunStarts[] = [];
  while (at < bytes.length && strings.length < bytes.readUInt32LE(4)) {
    while (at >= (ends[piece] as number)) piece++;
    let characters = next(2);
    let flags = next(1);
    const runs = flags & STRING_FLAGS.hasRuns ? next(2) : 0;
    const phoneticBytes = flags & STRING_FLAGS.hasPhonetics ? next(4) : 0;
    // Characters that go on in the next record say again how wide they are.
    for (;;) {
      const width = flags & STRING_FLAGS.isWide ? 2 : 1;
      const here = Math.min(characters, ((ends[piece] ?? total) - at) / width);
      at += here * width;
      characters -= here;
      if (characters <= 0) break;
      piece++;
      flags = next(1);
    }
    strings.push(Array.from({ length: runs }, () => [next(2), fonts[next(2)]]));
    at += phoneticBytes;
  }
  return strings;
}

function addTypography(cells: WorkSheet, records: BiffRecord[], { fonts, runs }: Typography): void {
  for (const { type, data } of records) {
    if (type !== RECORD.numberCells && !CELL_RECORDS.has(type)) continue;
    // Several numbers take six bytes each, between a row and column and a last column.
    const count = type === RECORD.numberCells ? (data.length - 6) / 6 : 1;
    for (let index = 0; index < count; index++) {
      const address = utils.encode_cell({
        r: data.readUInt16LE(0),
        c: data.readUInt16LE(2) + index,
      });
      const cell = cells[address] as Cell | undefined;
      if (!cell) continue;
      cell.font = fonts[data.readUInt16LE(4 + 6 * index)];
      const starts = type === RECORD.stringCell ? runs[data.readUInt32LE(6)] : undefined;
      if (starts?.length) cell.runs = split(String(cell.v), [[0, undefined], ...starts]);
    }
  }
}

function split(text: string, starts: RunStarts): Cell['runs'] {
  return starts.map(([start, font], index) => ({
    text: text.slice(start, starts[index + 1]?.[0]),
    font,
  }));
}

/** An object's text follows it, in records of its own. */
function extrasOf(records: BiffRecord[]): string[] {
  const margins: string[] = [];
  const objects: { data: Buffer; texts: string[] }[] = [];
  for (const { type, data, rest } of records) {
    const texts = objects.at(-1)?.texts;
    if (type === RECORD.object) objects.push({ data, texts: [] });
    else if (type === RECORD.chartText) texts?.push(charactersAt(data, 3));
    else if (type === RECORD.objectText) {
      const text = rest.map((part) => charactersAt(part, 0)).join('');
      texts?.push(text.slice(0, data.readUInt16LE(10)));
    } else if ((type === RECORD.header || type === RECORD.footer) && data.length > 2) {
      margins.push(
        ...marginLines(type === RECORD.header ? 'Header' : 'Footer', charactersAt(data, 2)),
      );
    }
  }
  return [...margins, ...objects.flatMap(({ data, texts }) => objectLines(data, texts.join('; ')))];
}

function objectLines(object: Buffer, text: string): string[] {
  const kind = object.readUInt16LE(4);
  if (kind === OBJECT.chart) return [named('Chart, whose data is not shown', text)];
  if (kind === OBJECT.picture) return [named('Image or embedded object')];
  if (kind === OBJECT.checkBox || kind === OBJECT.radio) {
    let state = 0;
    for (let at = 0; at + 6 <= object.length; at += 4 + object.readUInt16LE(at + 2)) {
      if (CHECK_PARTS.includes(object.readUInt16LE(at))) state = object.readUInt16LE(at + 4);
    }
    return [`${checkbox(state === 1)} ${text}`.trim()];
  }
  return kind === OBJECT.note || text.trim() === '' ? [] : [`[Text box] ${text}`];
}
