// OpenDocument texts (odt), presentations (odp) and drawings (odg).
import { runsToText, type Run } from '../../../text/notation.js';
import { inFont } from '../../../text/symbols.js';
import {
  apart,
  Appendix,
  checkbox,
  comment,
  emptyCells,
  hiddenLines,
  ListCounter,
  listLevel,
  named,
  paragraph,
  ruby,
  slideHeading,
  table,
  tagged,
  type Cell,
  type Layout,
} from './blocks.js';
import { controlText, fieldmarkText, objectLines } from './odf-objects.js';
import { OdfStyles, type Look } from './odf-styles.js';
import { OfficeFile } from './office.js';
import { attribute, child, childrenNamed, find, findAll, indexBy, type Element } from './xml.js';
import type { Archive } from './zip.js';

const MAX_SPACES = 100;
const MAX_TABLE_CELLS = 1_000_000;
const SHAPE =
  /^(frame|g|custom-shape|rect|ellipse|circle|line|connector|polygon|polyline|path|caption|measure|control)$/;
/** Declarations and templates, which are not printed. */
const NOT_TEXT = /^(tracked-changes|forms|notes|number)$|-(source|decls)$/;

export function odfToText(archive: Archive): string {
  const file = new OfficeFile(archive);
  if (find(file.xml('META-INF/manifest.xml'), 'encryption-data')) {
    throw new Error('It is protected by a password.');
  }
  const content = file.xml('content.xml');
  const common = file.xml('styles.xml');
  const body = find(content, 'body')?.children[0];
  if (!body) throw new Error('Its part content.xml is missing or empty.');

  const appendix = new Appendix();
  const reader = new OdfReader(file, new OdfStyles(common, content), body, appendix);
  if (body.name !== 'text') return reader.slides(findAll(common, 'master-page'));

  const lines = reader.blocks(body, {});
  // The two parts name their automatic styles alike.
  const margins = new OdfReader(file, new OdfStyles(common), common, appendix);
  for (const margin of findAll(common, 'master-page').flatMap(({ children }) => children)) {
    const kind = /^(header|footer)/.exec(margin.name)?.[1];
    const look = { isHidden: attribute(margin, 'display') === 'false' };
    if (kind) {
      appendix.addMargin(kind === 'header' ? 'Header' : 'Footer', margins.blocks(margin, look));
    }
  }
  return appendix.after(lines);
}

interface List {
  style?: Element;
  counter: ListCounter;
  level: number;
}

/** The paragraph being read, and the frames that follow it. */
interface Line {
  runs: Run[];
  frames: string[][];
}

export class OdfReader {
  private readonly changes: Map<string | undefined, Element>;
  private readonly controls: Map<string | undefined, Element>;
  private readonly headings = new ListCounter();
  /** For lists that go on: by their id, and the latest of each style. */
  private readonly counters = new Map<string | Element | undefined, ListCounter>();
  /** The tracked insertions that have begun and not ended. */
  private readonly insertions = new Set<string | undefined>();

  constructor(
    private readonly file: OfficeFile,
    private readonly styles: OdfStyles,
    private readonly body: Element,
    private readonly appendix: Appendix,
  ) {
    this.changes = indexBy(findAll(child(body, 'tracked-changes'), 'changed-region'), 'id');
    this.controls = indexBy(
      findAll(body, 'form').flatMap(({ children }) => children),
      'id',
    );
  }

  slides(masters: Element[]): string {
    const pages = childrenNamed(this.body, 'page');
    const mastersByName = indexBy(masters, 'name');
    const texts = pages.map((page, index) => {
      const [style] = this.styles.chain(page, 'drawing-page');
      const isHidden =
        attribute(child(style, 'drawing-page-properties'), 'visibility') === 'hidden';
      const master = mastersByName.get(attribute(page, 'master-page-name'));
      const fixed =
        master?.children.filter((each) => SHAPE.test(each.name) && !attribute(each, 'class')) ?? [];
      const footer = findAll(this.body, 'footer-decl').filter(
        (each) => attribute(each, 'name') === attribute(page, 'use-footer-name'),
      );
      const notes = childrenNamed(child(page, 'notes'), 'frame').filter(
        (each) => attribute(each, 'class') !== 'page-number',
      );
      return [
        slideHeading(index, pages.length, isHidden),
        ...this.blocks(page, {}),
        ...footer.map(({ text }) => text),
        ...tagged(
          'Layout',
          fixed.flatMap((shape) => findAll(shape, 'p')).flatMap((each) => this.block(each, {})),
        ),
        ...tagged(
          'Notes',
          notes.flatMap((frame) => this.shape(frame, {})),
        ),
      ].join('\n');
    });
    return texts.join('\n\n') || '[The presentation has no slides.]';
  }

  blocks(parent: Element | undefined, look: Look): string[] {
    return parent?.children.flatMap((element) => this.block(element, look)) ?? [];
  }

  private block(element: Element, look: Look, layout?: Layout): string[] {
    if (SHAPE.test(element.name)) return this.shape(element, look);
    switch (element.name) {
      case 'p':
        return this.paragraph(element, look, layout);
      case 'h': {
        const heading = Number(attribute(element, 'outline-level') ?? 1);
        return this.paragraph(element, look, {
          heading,
          marker: layout ? layout.marker : this.headingNumber(element, heading),
        });
      }
      case 'list':
        return this.list(element, look);
      case 'numbered-paragraph': {
        const marker = child(element, 'number')?.text ?? '-';
        return element.children.flatMap((each) => this.block(each, look, { marker }));
      }
      case 'a':
        return [...this.blocks(element, look), named('Link', attribute(element, 'href'))];
      case 'table':
        return ['', ...table(this.grid(element, look)), ''];
      case 'section': {
        const isHidden =
          attribute(element, 'display') === 'none' || attribute(element, 'is-hidden') === 'true';
        return this.blocks(element, isHidden ? { ...look, isHidden } : look);
      }
      case 'annotation':
        return [comment(this.paragraphsOf(element), child(element, 'creator')?.text)];
      case 'change':
      case 'change-start':
      case 'change-end':
        return paragraph(this.change(element, look));
      default:
        return NOT_TEXT.test(element.name) ? [] : this.blocks(element, look);
    }
  }

  private headingNumber(element: Element, heading: number): string | undefined {
    const ownList = this.styles
      .chain(element, 'paragraph')
      .map((style) => attribute(style, 'list-style-name'))
      .find((name) => name !== undefined);
    const { outline } = this.styles;
    if (!outline || ownList === '' || attribute(element, 'is-list-header') === 'true') {
      return undefined;
    }
    const marker = this.styles.nextMarker(
      outline,
      this.headings,
      listLevel(heading - 1),
      attribute(element, 'start-value'),
    );
    return marker === '-' ? undefined : marker;
  }

  private list(element: Element, look: Look, outer?: List): string[] {
    const first = find(element, 'p') ?? find(element, 'h');
    const implied =
      first &&
      this.styles
        .chain(first, 'paragraph')
        .map((each) => attribute(each, 'list-style-name'))
        .find(Boolean);
    const style =
      this.styles.list(attribute(element, 'style-name')) ??
      outer?.style ??
      this.styles.list(implied);
    const earlier =
      attribute(element, 'continue-list') ??
      (attribute(element, 'continue-numbering') === 'true' ? style : '');
    const counter = outer?.counter ?? this.counters.get(earlier) ?? new ListCounter();
    const level = listLevel(outer ? outer.level + 1 : 0);
    for (const key of [style, attribute(element, 'id')]) {
      if (key && !outer) this.counters.set(key, counter);
    }

    return element.children.flatMap((item) =>
      item.children
        .filter(({ name }) => name !== 'number' && name !== 'soft-page-break')
        .flatMap((each, index) => {
          if (each.name === 'list') return this.list(each, look, { style, counter, level });
          // Only an item's first paragraph has a number, and an item that opens with a list has none.
          if (index > 0 || item.name !== 'list-item') return this.block(each, look, {});
          const ownStyle = this.styles.list(attribute(item, 'style-override')) ?? style;
          const marker = this.styles.nextMarker(
            ownStyle,
            counter,
            level,
            attribute(item, 'start-value'),
          );
          return this.block(each, look, { level, marker });
        }),
    );
  }

  private grid(element: Element, look: Look): Cell[][] {
    let size = 0;
    const repeated = <T>(item: T, owner: Element, name: string, cells: number): T[] => {
      const count = Math.max(Number(attribute(owner, name)) || 1, 1);
      size += cells * (count - 1);
      if (size > MAX_TABLE_CELLS) throw new Error(`A table repeats over ${MAX_TABLE_CELLS} cells.`);
      return new Array<T>(count).fill(item);
    };
    return findAll(element, 'table-row').flatMap((row) => {
      const cells: Cell[] = [];
      let coveredUntil = 0;
      for (const cell of row.children.filter(({ name }) => name.endsWith('table-cell'))) {
        const isCovered = cell.name !== 'table-cell';
        const [columns = 1, rows = 1] = ['columns', 'rows'].map((unit) =>
          Number(attribute(cell, `number-${unit}-spanned`) ?? 1),
        );
        if (!isCovered) {
          // Some writers leave out the places that a wide cell covers.
          cells.push(...emptyCells(coveredUntil - cells.length));
          coveredUntil = cells.length + columns;
        }
        const lines = this.blocks(cell, isCovered ? { ...look, isHidden: true } : look);
        for (const copy of repeated({ lines, columns, rows }, cell, 'number-columns-repeated', 1)) {
          cells.push(copy);
        }
      }
      return repeated(cells, row, 'number-rows-repeated', cells.length || 1);
    });
  }

  private shape(shape: Element, look: Look): string[] {
    if (shape.name === 'control') {
      return [controlText(this.controls.get(attribute(shape, 'control')))];
    }
    const description = ['title', 'desc']
      .map((name) => child(shape, name)?.text)
      .filter(Boolean)
      .join(': ');
    const alt = description ? [named('Alt text', description)] : [];
    // A frame's later children are stand-ins for its first.
    const [content] = shape.name === 'frame' ? shape.children : [];
    const path = attribute(content, 'href');
    let lines: string[];
    if (content?.name === 'image') {
      lines = [named('Image', description, path), ...this.blocks(content, look)];
    } else if (content?.name === 'plugin') lines = [named('Audio or video', description, path)];
    else if (content?.name.startsWith('object')) {
      lines = [...alt, ...objectLines(this.file, content)];
    } else {
      const text = content ? this.block(content, look) : this.blocks(shape, look);
      lines = [
        ...alt,
        ...(this.body.name === 'presentation' || this.body.name === 'drawing' || shape.name === 'g'
          ? text
          : tagged('Text box', text)),
      ];
    }
    return attribute(shape, 'display') === 'none' ? hiddenLines(lines) : lines;
  }

  private paragraphsOf(element: Element | undefined): string[] {
    return findAll(element, 'p').flatMap((each) => this.paragraph(each, {}));
  }

  private paragraph(element: Element, outer: Look, layout?: Layout): string[] {
    const line: Line = { runs: [], frames: [] };
    const isHidden =
      outer.isHidden || attribute(find(element, 'hidden-paragraph'), 'is-hidden') === 'true';
    this.inline(element, line, this.styles.lookOf(element, 'paragraph', { ...outer, isHidden }));
    const [first] = line.runs;
    if (first && typeof element.nodes[0] === 'string' && /^\s/.test(element.nodes[0])) {
      first.text = first.text.trimStart();
    }
    return [...paragraph(line.runs, layout), ...line.frames.flat()];
  }

  private inline(parent: Element | undefined, line: Line, look: Look): void {
    const add = (text: string, style: Look = look): void => {
      const change = style.change ?? (this.insertions.size > 0 ? 'inserted' : undefined);
      line.runs.push({ ...style, change, text });
    };
    for (const node of parent?.nodes ?? []) {
      if (typeof node === 'string') add(inFont(node.replace(/[ \t\r\n]+/g, ' '), look.font));
      else if (SHAPE.test(node.name)) {
        const lines = this.shape(node, { isHidden: look.isHidden, change: look.change });
        const [only = ''] = lines;
        if (lines.length !== 1 || only.startsWith('[Text box]')) line.frames.push(lines);
        else add(apart(line.runs, only));
      } else if (/^change(-start|-end)?$/.test(node.name)) {
        line.runs.push(...this.change(node, look));
      } else {
        const text = this.markOf(node, line);
        if (text === undefined) this.inline(node, line, this.lookInside(node, look));
        else {
          add(
            text,
            node.name === 'note' || node.name === 'annotation'
              ? { ...look, script: undefined }
              : look,
          );
        }
      }
    }
  }

  private lookInside(element: Element, outer: Look): Look {
    const look = this.styles.lookOf(element, 'text', outer);
    if (element.name === 'a' && !attribute(element, 'href')?.startsWith('#')) {
      look.link = attribute(element, 'href');
    }
    if (attribute(element, 'is-hidden') === 'true' || attribute(element, 'display') === 'none') {
      look.isHidden = true;
    }
    return look;
  }

  /** The text of an element that stands for something other than its content. */
  private markOf(element: Element, line: Line): string | undefined {
    const textOf = (owner: Element | undefined): string => {
      const runs: Run[] = [];
      this.inline(owner, { ...line, runs }, {});
      return runsToText(runs);
    };
    switch (element.name) {
      case 's':
        return ' '.repeat(Math.min(Math.abs(Number(attribute(element, 'c') ?? 1)), MAX_SPACES));
      case 'tab':
        return '\t';
      case 'line-break':
        return '\n';
      case 'number':
        return '';
      case 'ruby':
        return ruby(textOf(child(element, 'ruby-base')), textOf(child(element, 'ruby-text')));
      case 'note':
        return this.appendix.addNote(
          textOf(child(element, 'note-citation')),
          this.blocks(child(element, 'note-body'), {}),
        );
      case 'annotation':
        return this.appendix.addComment(
          this.paragraphsOf(element),
          child(element, 'creator')?.text,
        );
      case 'fieldmark':
        return fieldmarkText(element);
      case 'placeholder':
        return named('Not filled in', textOf(element));
      case 'content-control':
        if (attribute(element, 'checkbox') === 'true') {
          return checkbox(attribute(element, 'checked') === 'true');
        }
        return attribute(element, 'showing-place-holder') === 'true'
          ? named('Not filled in', textOf(element))
          : undefined;
      default:
        return undefined;
    }
  }

  /** Deleted text is kept apart from its place. Inserted text lies between two marks. */
  private change(mark: Element, look: Look): Run[] {
    const id = attribute(mark, 'change-id');
    const region = this.changes.get(id);
    if (mark.name === 'change-end') this.insertions.delete(id);
    if (mark.name === 'change-start' && child(region, 'insertion')) this.insertions.add(id);
    if (mark.name !== 'change') return [];

    this.changes.delete(id);
    const parts =
      child(region, 'deletion')?.children.filter(({ name }) => name !== 'change-info') ?? [];
    // Without its lists, deleted text takes no numbers.
    const paragraphs = parts.flatMap((part) =>
      /^[ph]$/.test(part.name) ? [part] : findAll(part, 'p'),
    );
    return [
      {
        ...look,
        change: 'deleted',
        text: paragraphs.flatMap((each) => this.paragraph(each, {})).join(' '),
      },
    ];
  }
}
