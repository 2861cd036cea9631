// SheetJS drops an OpenDocument sheet's styles, drawings and whatever marks a part as hidden.
import { utils, type WorkSheet } from '@e965/xlsx';
import { Appendix } from '../blocks.js';
import { OdfStyles, type Look } from '../odf-styles.js';
import { OdfReader } from '../odf.js';
import { OfficeFile } from '../office.js';
import {
  attribute,
  child,
  childrenNamed,
  element,
  find,
  findAll,
  indexBy,
  type Element,
} from '../xml.js';
import type { Archive } from '../zip.js';
import { changesMeaning, marginLines, workbookToText, type Cell, type Sheet } from './sheets.js';

const MAX_CELLS = 2_000_000;
const MAX_COLUMNS = 16_384;
/** An empty cell that repeats more often is the rest of a coloured row or column. */
const MAX_EMPTY_REPEATS = 200;
/** The rest are fields, such as the page's number. */
const TYPED_TEXT = /^(span|a)$/;
const NOT_DRAWN = /^(p|h|annotation|detective)$/;

export function odsToText(archive: Archive): string {
  const file = new OfficeFile(archive);
  if (find(file.xml('META-INF/manifest.xml'), 'encryption-data')) {
    throw new Error('It is protected by a password.');
  }
  const content = file.xml('content.xml');
  const body = find(content, 'spreadsheet');
  if (!body) throw new Error('Its part content.xml is missing or has no sheets.');
  const common = file.xml('styles.xml');
  const styles = new OdfStyles(common, content);
  const pages = indexBy(findAll(common, 'master-page'), 'name');
  const reader = new SheetReader(styles, new OdfReader(file, styles, body, new Appendix()), pages);
  return workbookToText(childrenNamed(body, 'table').map((table) => reader.sheet(table)));
}

class SheetReader {
  private cellCount = 0;
  private readonly looks = new Map<string | undefined, { look: Look; fill?: string }>();

  constructor(
    private readonly styles: OdfStyles,
    private readonly text: OdfReader,
    private readonly pages: Map<string | undefined, Element>,
  ) {}

  sheet(table: Element): Sheet {
    const columns = findAll(table, 'table-column')
      .flatMap((column) =>
        new Array<Element>(Math.min(countOf(column, 'columns-repeated'), MAX_COLUMNS)).fill(column),
      )
      .slice(0, MAX_COLUMNS);
    const cells: WorkSheet = { '!cols': columns.map((column) => ({ hidden: isHidden(column) })) };
    const [style] = this.styles.chain(table, 'table');
    const page = this.pages.get(attribute(style, 'master-page-name'));
    const extras = [...marginsOf(page), ...this.text.blocks(child(table, 'shapes'), {})];
    let r = 0;
    for (const row of findAll(table, 'table-row')) {
      this.addRow(row, r, columns, { cells, extras });
      r += countOf(row, 'rows-repeated');
    }
    const isShown = attribute(child(style, 'table-properties'), 'display') !== 'false';
    return { name: attribute(table, 'name') ?? '', isHidden: !isShown, cells, extras };
  }

  private addRow(
    row: Element,
    r: number,
    columns: Element[],
    sheet: { cells: WorkSheet; extras: string[] },
  ): void {
    const height = countOf(row, 'rows-repeated');
    let c = 0;
    for (const source of row.children) {
      const width = countOf(source, 'columns-repeated');
      const inherited =
        attribute(row, 'default-cell-style-name') ??
        attribute(columns[c], 'default-cell-style-name');
      const cell = this.cell(source, attribute(source, 'style-name') ?? inherited);
      const shapes = source.children.filter(({ name }) => !NOT_DRAWN.test(name));
      const drawn = this.text.blocks(element('shapes', shapes), {});
      if (drawn.length > 0) {
        sheet.extras.push(`[Drawn at ${utils.encode_cell({ r, c })}] ${drawn.join('\n')}`);
      }

      const end = {
        r: r + countOf(source, 'rows-spanned') - 1,
        c: c + countOf(source, 'columns-spanned') - 1,
      };
      if (end.r > r || end.c > c) (sheet.cells['!merges'] ??= []).push({ s: { r, c }, e: end });
      const isFiller =
        cell.t === 'z' &&
        !cell.f &&
        !cell.c?.length &&
        (!cell.fill || Math.max(width, height) > MAX_EMPTY_REPEATS);
      if (!isFiller) {
        this.cellCount += width * height;
        if (this.cellCount > MAX_CELLS) throw new Error(`It has over ${MAX_CELLS} cells.`);
        for (let down = r; down < r + height; down++) {
          if (isHidden(row)) (sheet.cells['!rows'] ??= [])[down] = { hidden: true };
          for (let across = c; across < c + width; across++) {
            sheet.cells[utils.encode_cell({ r: down, c: across })] = cell;
          }
        }
      }
      c += width;
    }
  }

  private cell(source: Element, styleName: string | undefined): Cell {
    const { look, fill } = this.lookOf(styleName);
    const textOf = (owner: Element, style: Look): string =>
      this.text.blocks(element('text', childrenNamed(owner, 'p')), style).join('\n');
    const notes = {
      fill,
      f: formulaOf(source),
      c: childrenNamed(source, 'annotation').map((note) => ({ t: textOf(note, {}) })),
    };
    const value = valueOf(source);
    if (value) {
      const font = { ...look, name: look.font };
      return {
        ...notes,
        ...value,
        w: textOf(source, {}),
        font: changesMeaning(font) ? font : undefined,
      };
    }
    const text = textOf(source, look) || attribute(source, 'string-value');
    const isText = text !== undefined || attribute(source, 'value-type') !== undefined;
    return isText ? { ...notes, t: 's', v: text } : { ...notes, t: 'z' };
  }

  private lookOf(name: string | undefined): { look: Look; fill?: string } {
    let known = this.looks.get(name);
    if (!known) {
      const owner = element('cell', [], { 'style-name': name });
      const colour = this.styles
        .chain(owner, 'table-cell')
        .map((style) => attribute(child(style, 'table-cell-properties'), 'background-color'))
        .find(Boolean);
      const fill = colour?.startsWith('#') ? colour.toUpperCase() : undefined;
      this.looks.set(name, (known = { look: this.styles.lookOf(owner, 'table-cell', {}), fill }));
    }
    return known;
  }
}

function marginsOf(page: Element | undefined): string[] {
  const typed = (part: Element): string =>
    part.nodes
      .map((node) =>
        typeof node === 'string' ? node : TYPED_TEXT.test(node.name) ? typed(node) : ' ',
      )
      .join('');
  return (['Header', 'Footer'] as const).flatMap((kind) => {
    const margin = child(page, kind.toLowerCase());
    if (attribute(margin, 'display') === 'false') return [];
    return marginLines(kind, findAll(margin, 'p').map(typed).join(' ').replaceAll('&', '&&'));
  });
}

/** Nothing for text, times and errors, which read best as they are shown. */
function valueOf(source: Element): Cell | undefined {
  if (Object.values(source.attributes).includes('error')) return undefined;
  const [number, date, truth] = ['value', 'date-value', 'boolean-value'].map((name) =>
    attribute(source, name),
  );
  if (date) return { t: 's', v: date.replace(/T00:00:00$/, '').replace('T', ' ') };
  if (truth) return { t: 'b', v: truth === 'true' };
  return number ? { t: 'n', v: Number(number) } : undefined;
}

/** `of:=SUM([.A1:.A3])` as `SUM(A1:A3)`. */
function formulaOf(source: Element): string | undefined {
  return attribute(source, 'formula')
    ?.replace(/^(\w+:)?=/, '')
    .replace(/"[^"]*"|\[([^\]]*)\]/g, (whole, range?: string) =>
      range === undefined
        ? whole
        : range.replace(/(^|:)\./g, '$1').replace(/^\$?(.+)\.(?=\$?[A-Z])/, '$1!'),
    );
}

function countOf(owner: Element, what: string): number {
  return Math.max(Math.trunc(Number(attribute(owner, `number-${what}`))) || 1, 1);
}

function isHidden(rowOrColumn: Element): boolean {
  return (attribute(rowOrColumn, 'visibility') ?? 'visible') !== 'visible';
}
