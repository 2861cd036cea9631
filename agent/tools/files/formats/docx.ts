import { runsToText, type Run, type Style } from '../../../text/notation.js';
import { inFont, isSymbolFont } from '../../../text/symbols.js';
import {
  apart,
  Appendix,
  checkbox,
  emptyCells,
  hiddenLines,
  named,
  paragraph,
  ruby,
  SAME_EDGE_TWIPS,
  table,
  type Cell,
} from './blocks.js';
import { spelled, Styles } from './docx-styles.js';
import { drawn } from './drawing.js';
import { equationToText } from './equation.js';
import { fieldLink, fieldText } from './fields.js';
import { isOn, isTrue, OfficeFile, Part, setting } from './office.js';
import { attribute, child, childrenNamed, find, findAll, indexBy, type Element } from './xml.js';
import type { Archive } from './zip.js';

const CHARACTERS = new Map([
  ['tab', '\t'],
  ['ptab', '\t'],
  ['br', '\n'],
  ['cr', '\n'],
  ['noBreakHyphen', '-'],
]);
const CHANGES = new Map<string, Style['change']>([
  ['ins', 'inserted'],
  ['moveTo', 'inserted'],
  ['del', 'deleted'],
  ['moveFrom', 'deleted'],
]);

export function docxToText(archive: Archive): string {
  return new WordFile(Part.main(new OfficeFile(archive), 'word/document.xml')).read();
}

/** The footnotes, or the endnotes. */
interface Notes {
  part: Part;
  byId: Map<string | undefined, Element>;
  /** Of those that the text has referred to. */
  labels: Map<string | undefined, string>;
  format: string;
  next: number;
}

/** What the body, the notes, the comments and the margins of one file share. */
class WordFile {
  readonly styles: Styles;
  private readonly appendix = new Appendix();
  private readonly sections: Element[];
  private readonly settings: Element;
  private readonly notes: Record<'footnote' | 'endnote', Notes>;

  constructor(private readonly main: Part) {
    this.styles = new Styles(this.part('styles').root, this.part('numbering').root);
    this.sections = findAll(main.root, 'sectPr');
    this.settings = this.part('settings').root;
    this.notes = {
      footnote: this.notesOf('footnote', 'decimal'),
      endnote: this.notesOf('endnote', 'lowerRoman'),
    };
  }

  read(): string {
    const body = new Story(this, this.main).blocks(this.main.root);
    const comments = this.part('comments');
    for (const each of findAll(comments.root, 'comment')) {
      const lines = new Story(this, comments).blocks(each);
      this.appendix.addComment(lines, attribute(each, 'author'), attribute(each, 'id'));
    }
    for (const kind of ['Header', 'Footer'] as const) this.readMargins(kind);
    return this.appendix.after(body);
  }

  /** Returns the mark to leave in the text. */
  addNote(kind: 'footnote' | 'endnote', id: string | undefined, ownLabel?: string): string {
    const notes = this.notes[kind];
    const known = notes.labels.get(id);
    if (known !== undefined) return `[^${known}]`;
    const label = ownLabel ?? spelled(notes.next++, notes.format);
    notes.labels.set(id, label);
    const note = notes.byId.get(id);
    return this.appendix.addNote(label, note ? new Story(this, notes.part).blocks(note) : []);
  }

  private part(kind: string): Part {
    return this.main.related(kind)[0] ?? new Part(this.main.file, `word/${kind}.xml`);
  }

  private notesOf(kind: string, usualFormat: string): Notes {
    const part = this.part(`${kind}s`);
    const rule = (name: string): string | undefined =>
      setting(this.sections[0], `${kind}Pr`, name) ??
      setting(find(this.settings, `${kind}Pr`), name);
    const byId = indexBy(findAll(part.root, kind), 'id');
    return {
      part,
      byId,
      labels: new Map(),
      format: rule('numFmt') ?? usualFormat,
      next: Number(rule('numStart') ?? 1),
    };
  }

  /** A file keeps the margins for first and even pages even while they are switched off. */
  private readMargins(kind: 'Header' | 'Footer'): void {
    const name = kind.toLowerCase();
    const switchedOff = new Set([
      ...(this.sections.some((section) => isOn(child(section, 'titlePg'))) ? [] : ['first']),
      ...(isOn(find(this.settings, 'evenAndOddHeaders')) ? [] : ['even']),
    ]);
    const references = this.sections.flatMap((section) =>
      childrenNamed(section, `${name}Reference`),
    );
    const types = new Map(
      references.map((each) => [this.main.target(each), attribute(each, 'type')]),
    );
    const usualPaths = this.main.file.pathsLike(new RegExp(`^word/${name}\\d*\\.xml$`));
    for (const path of new Set([...types.keys(), ...usualPaths])) {
      const part = new Part(this.main.file, path ?? '');
      const lines = new Story(this, part).blocks(part.root);
      this.appendix.addMargin(
        kind,
        switchedOff.has(types.get(path) ?? '') ? hiddenLines(lines) : lines,
      );
    }
  }
}

/** A field that has begun and not yet ended, perhaps some paragraphs ago. */
interface Field {
  instruction: string;
  form?: Element;
  isInResult?: boolean;
  hasResult?: boolean;
  link?: string;
}

/** The paragraph being read. */
interface Line {
  styles: Element[];
  runs: Run[];
  /** Text boxes, charts and the like, which follow the paragraph that holds them. */
  drawings: string[][];
}

/** One flow of text, as Word calls it: the body, a note, a header or a text box. */
class Story {
  private readonly fields: Field[] = [];

  constructor(
    private readonly file: WordFile,
    private readonly part: Part,
  ) {}

  blocks(parent: Element, style: Style = {}): string[] {
    return parent.children.flatMap((element) => {
      switch (element.name) {
        case 'p':
        case 'oMathPara':
          return this.paragraph(element, style);
        case 'tbl':
          return ['', ...this.table(element, style), ''];
        case 'altChunk':
          return named('Embedded document', '', this.part.target(element));
        case 'AlternateContent':
          return element.children.slice(0, 1).flatMap((choice) => this.blocks(choice, style));
        default:
          return isPrompt(element)
            ? named('Not filled in', this.blocks(child(element, 'sdtContent') ?? element).join(' '))
            : this.blocks(element, changed(style, element));
      }
    });
  }

  private table(element: Element, style: Style): string[] {
    // Dragging one row's edge leaves a sliver in the grid, which no reader takes for a column.
    const slivers = childrenNamed(child(element, 'tblGrid'), 'gridCol').map((column) => {
      const width = Number(attribute(column, 'w'));
      return width > 0 && width <= SAME_EDGE_TWIPS;
    });
    const rows = findAll(element, 'tr');
    const spansOf = (row: Element): number[] =>
      [
        setting(row, 'trPr', 'gridBefore') ?? 0,
        ...findAll(row, 'tc').map((cell) => setting(cell, 'tcPr', 'gridSpan') ?? 1),
      ].map(Number);
    const narrowed = rows.map((row) => {
      let end = 0;
      return spansOf(row).map(
        (span) => span - slivers.slice(end, (end += span)).filter(Boolean).length,
      );
    });
    const losesCell = narrowed.some((spans) => spans.includes(0, 1));
    const spans = losesCell ? rows.map(spansOf) : narrowed;
    return table(rows.map((row, index) => this.cells(row, spans[index] ?? [], style)));
  }

  private cells(row: Element, [skipped = 0, ...spans]: number[], outer: Style): Cell[] {
    const style = child(row, 'trPr')?.children.reduce(changed, outer) ?? outer;
    const cells = findAll(row, 'tc').flatMap((cell, index) => {
      const columns = spans[index] ?? 1;
      const merge = child(cell, 'tcPr', 'vMerge');
      const continuesAbove = merge && setting(merge) !== 'restart';
      const lines = this.blocks(cell, continuesAbove ? { ...style, isHidden: true } : style);
      return [{ lines, columns, continuesAbove }, ...emptyCells(columns - 1)];
    });
    return [...emptyCells(skipped), ...cells];
  }

  private paragraph(element: Element, style: Style): string[] {
    const line: Line = { styles: this.file.styles.stylesOf(element), runs: [], drawings: [] };
    this.inline(element, line, style);
    // A deleted paragraph gives up its number.
    const isGone =
      child(element, 'pPr', 'rPr')?.children.some(({ name }) => CHANGES.get(name) === 'deleted') &&
      line.runs.every(({ change }) => change === 'deleted');
    const layout = isGone ? {} : this.file.styles.layoutOf(element, line.styles);
    return [...paragraph(line.runs, layout), ...line.drawings.flat()];
  }

  private inline(element: Element, line: Line, style: Style): void {
    const inside = (inner: Style, parent = element): void => {
      for (const each of parent.children) this.inline(each, line, inner);
    };
    switch (element.name) {
      case 'pPr':
      case 'sdtPr':
        return;
      case 'r':
        return this.run(element, line, style);
      case 'oMath':
      case 'oMathPara':
        return this.add(line, apart(line.runs, equationToText(element)), style);
      case 'hyperlink': {
        const address = this.part.target(element);
        const anchor = attribute(element, 'anchor');
        return inside({ ...style, link: address && anchor ? `${address}#${anchor}` : address });
      }
      case 'fldSimple': {
        const instruction = attribute(element, 'instr') ?? '';
        this.fields.push({ instruction, isInResult: true, link: fieldLink(instruction) });
        inside(style);
        return this.endField(line, style);
      }
      case 'sdt': {
        const box = child(element, 'sdtPr', 'checkbox');
        if (box) return this.add(line, checkbox(isOn(child(box, 'checked'))), style);
        if (!isPrompt(element)) return inside(style);
        return this.add(
          line,
          named('Not filled in', this.textOf(child(element, 'sdtContent'), line)),
          style,
        );
      }
      case 'AlternateContent':
        return inside(style, element.children[0]);
      default:
        return inside(changed(style, element));
    }
  }

  private textOf(element: Element | undefined, line: Line): string {
    const runs: Run[] = [];
    if (element) this.inline(element, { ...line, runs }, {});
    return runsToText(runs);
  }

  private run(run: Element, line: Line, outer: Style): void {
    const { style: own, decode } = this.file.styles.lookOf(run, line.styles);
    const style = { ...outer, ...own, isHidden: outer.isHidden || own.isHidden };
    // Marks of ours, such as [^1], are not powers.
    const level = { ...style, script: undefined };

    for (const element of run.children) {
      switch (element.name) {
        case 't':
        case 'delText':
          this.add(line, decode(element.text), style);
          break;
        case 'sym':
          this.add(line, symbolOf(element), style);
          break;
        case 'ruby': {
          const [base = '', reading = ''] = ['rubyBase', 'rt'].map((name) =>
            this.textOf(child(element, name), line),
          );
          this.add(line, ruby(base, reading), style);
          break;
        }
        case 'instrText':
        case 'delInstrText':
        case 'fldChar':
          this.fieldPart(element, line, style);
          break;
        case 'footnoteReference':
        case 'endnoteReference': {
          const kind = element.name === 'footnoteReference' ? 'footnote' : 'endnote';
          const hasOwnLabel = isTrue(attribute(element, 'customMarkFollows'));
          const symbol = child(run, 'sym');
          const label = hasOwnLabel
            ? symbol
              ? symbolOf(symbol)
              : (child(run, 't')?.text ?? '*')
            : undefined;
          this.add(line, this.file.addNote(kind, attribute(element, 'id'), label), level);
          if (hasOwnLabel) return;
          break;
        }
        case 'commentReference':
          this.add(line, `[Comment ${attribute(element, 'id')}]`, {});
          break;
        case 'drawing':
        case 'pict':
        case 'object':
        case 'contentPart':
        case 'AlternateContent':
          this.drawing(element, line, level);
          break;
        default:
          this.add(line, CHARACTERS.get(element.name) ?? '', style);
      }
    }
  }

  private drawing(element: Element, line: Line, style: Style): void {
    const readTextBox = (content: Element): string[] =>
      new Story(this.file, this.part).blocks(content);
    const lines = drawn(element, { part: this.part, readTextBox });
    const isInline = lines.every((each) => /^\[(Image|Embedded object|Link|Control)\b/.test(each));
    const { isHidden, change } = style;
    if (isInline) this.add(line, lines.join(' '), { isHidden, change, link: style.link });
    else line.drawings.push(lines.map((text) => runsToText([{ text, isHidden, change }])));
    // Word saves an emoji as a choice that only it knows, and as plain text for others.
    const fallback = child(element, 'Fallback', 't');
    if (fallback) this.add(line, fallback.text, style);
  }

  private fieldPart(element: Element, line: Line, style: Style): void {
    const field = this.fields.at(-1);
    const type = attribute(element, 'fldCharType');
    if (type === 'begin') this.fields.push({ instruction: '', form: child(element, 'ffData') });
    else if (type === 'end') this.endField(line, style);
    else if (!field) return;
    else if (type === 'separate') {
      Object.assign(field, { isInResult: true, link: fieldLink(field.instruction) });
    } else field.instruction += element.text;
  }

  private endField(line: Line, style: Style): void {
    const field = this.fields.pop();
    const isPrinted = this.fields.at(-1)?.isInResult ?? this.fields.length === 0;
    if (field && isPrinted && !field.hasResult) {
      this.add(line, formValue(field.form) ?? fieldText(field.instruction, line.runs), style);
    }
  }

  private add(line: Line, text: string, style: Style): void {
    if (text === '') return;
    const field = this.fields.at(-1);
    // The result of a field within another's instruction is not printed.
    if (field?.isInResult && this.fields.at(-2) && !this.fields.at(-2)?.isInResult) {
      field.hasResult = true;
      return;
    }
    if (field?.isInResult) field.hasResult = true;
    line.runs.push({ ...style, text, link: style.link ?? field?.link ?? this.fields.at(-2)?.link });
  }
}

function changed(style: Style, { name }: Element): Style {
  return CHANGES.has(name) ? { ...style, change: CHANGES.get(name) } : style;
}

/** A content control that still shows its prompt, which is not an answer. */
function isPrompt(element: Element): boolean {
  return (
    isOn(child(element, 'sdtPr', 'showingPlcHdr')) &&
    !find(element, 'tbl') &&
    child(element, 'sdtContent') !== undefined
  );
}

function symbolOf(element: Element): string {
  const font = attribute(element, 'font');
  const code = attribute(element, 'char') ?? '';
  const text = inFont(String.fromCharCode(parseInt(code, 16)), font);
  return isSymbolFont(font) || !/^F0/i.test(code) ? text : named('Symbol', `${code} in ${font}`);
}

function formValue(form: Element | undefined): string | undefined {
  const box = child(form, 'checkBox');
  if (box) return checkbox(isOn(child(box, 'checked') ?? child(box, 'default')));
  const list = child(form, 'ddList');
  const chosen = Number(setting(list, 'result') ?? setting(list, 'default') ?? 0);
  return setting(childrenNamed(list, 'listEntry')[chosen]);
}
