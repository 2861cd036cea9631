import { isUtf8 } from 'node:buffer';
import { numeral, runsToText, type Run, type Style } from '../../../text/notation.js';
import { apart, Appendix, bullet, checkbox, named, paragraph, tagged } from './blocks.js';
import { equationToText } from './equation.js';
import { fieldLink, fieldText } from './fields.js';
import { Fonts } from './rtf-fonts.js';
import { applyFormat, type State } from './rtf-state.js';
import {
  asciiOf,
  findGroups,
  groupsOf,
  parseRtf,
  valueOf,
  type Control,
  type Group,
} from './rtf-syntax.js';
import { OpenTable, RowShape } from './rtf-table.js';
import { element, find, type Element } from './xml.js';

const CHARACTERS = new Map(
  Object.entries({
    tab: '\t',
    line: '\n',
    emdash: '—',
    endash: '–',
    bullet: '•',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
    emspace: ' ',
    enspace: ' ',
    qmspace: ' ',
    '~': '\u00A0',
    _: '-',
  }),
);
/** Groups that hold no text of the document, or hold it a second time for older readers. */
const SKIPPED =
  /^(fonttbl|colortbl|stylesheet|info|listtable|listoverridetable|revtbl|nonshppict|nonesttables|shprslt|xe|tc|pn|sp)$/;
/** Optional groups that are read like any other. */
const KNOWN = /^(shppict|shpinst|shpgrp|do|ud)$/;
const MAX_TABLE_DEPTH = 50;
const FORM = { checkbox: 1, list: 2, unset: 25 };

export function rtfToText(bytes: Buffer): string {
  const { root, isCutShort } = parseRtf(sourceOf(bytes));
  const file = new RtfFile(root);
  const body = new Story(file).read(root, { style: {}, fallbackLength: 1, paragraph: {} });
  return file.appendix.after(isCutShort ? [...body, '[The file is cut short here.]'] : body);
}

/** One character for each byte. Scripts put raw UTF-8 into RTF, which becomes RTF's own escapes. */
function sourceOf(bytes: Buffer): string {
  if (!isUtf8(bytes) || bytes.includes('\\bin')) return bytes.toString('latin1');
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0)}`;
  return new TextDecoder()
    .decode(bytes)
    .replace(/[\x80-\uffff]+/g, (run) => `{\\uc0${run.replace(/[^]/g, escape)}}`);
}

class RtfFile {
  readonly appendix = new Appendix();
  readonly fonts: Fonts;
  /** The level of each heading style, by the style's number. */
  readonly headings = new Map<number | undefined, number>();
  readonly noteCounts = { footnote: 0, endnote: 0 };

  constructor(root: Group) {
    this.fonts = new Fonts(root);
    for (const style of findGroups(root, 'stylesheet').flatMap(groupsOf)) {
      const level = /^heading (\d)/i.exec(asciiOf(style))?.[1];
      if (level) this.headings.set(valueOf(style, 's'), Number(level));
    }
  }
}

/** One flow of text: the body, a note, a header or a text box. */
class Story {
  private readonly lines: string[] = [];
  /** The tables that are open, the outermost first. */
  private readonly tables: OpenTable[] = [];
  private row = new RowShape();
  private runs: Run[] = [];
  private runCount = 0;
  private marker?: string;
  private textBoxes: string[] = [];
  private commentAuthor?: string;
  private toSkip = 0;

  constructor(private readonly file: RtfFile) {}

  read(group: Group, outer: State): string[] {
    this.endParagraph(this.walk(group, { ...outer, paragraph: {} }));
    this.linesAt(0);
    return this.lines;
  }

  private walk(group: Group, outer: State): State {
    const state = { ...outer, style: { ...outer.style }, paragraph: { ...outer.paragraph } };
    for (const item of group.items) {
      const skipped = this.toSkip;
      this.toSkip = 0;
      if (typeof item === 'string') {
        this.toSkip = Math.max(skipped - item.length, 0);
        this.add(this.file.fonts.decode(item.slice(skipped), state.font), state.style);
      } else if ('items' in item) this.group(item, state);
      else this.control(item, state);
    }
    this.toSkip = 0;
    return state;
  }

  private add(text: string, style: Style): void {
    if (text === '') return;
    this.runs.push({ ...style, text });
    this.runCount++;
  }

  private control(control: Control, state: State): void {
    const { word, value } = control;
    const character = CHARACTERS.get(word);
    if (character) return this.add(character, state.style);
    switch (word) {
      case 'u':
        this.add(this.file.fonts.character(value ?? 0, state.font), state.style);
        this.toSkip = state.fallbackLength;
        return;
      case 'par':
      case 'sect':
      case 'page':
      case '\n':
      case '\r':
        return this.endParagraph(state);
      case 'cell':
      case 'nestcell': {
        const depth = word === 'cell' ? 1 : Math.max(state.paragraph.tableDepth ?? 0, 2);
        this.endParagraph(state, depth);
        return this.tables.at(-1)?.endCell();
      }
      case 'row':
        return this.tables[0]?.endRow(this.row);
      case 'nestrow':
        return this.tables.at(-1)?.endRow(this.row);
      case 'trowd':
        this.row = new RowShape();
        return;
      case 's':
        state.paragraph.heading = this.file.headings.get(value);
        return;
      default:
        this.row.apply(control);
        applyFormat(control, state);
    }
  }

  private endParagraph({ paragraph: layout }: State, depth = layout.tableDepth ?? 0): void {
    const lines = this.linesAt(this.tables[0]?.isInRow ? Math.max(depth, 1) : depth);
    lines.push(
      ...paragraph(this.runs, {
        ...layout,
        marker: this.marker ?? (layout.isListed ? '-' : undefined),
      }),
      ...this.textBoxes,
    );
    [this.runs, this.marker, this.textBoxes] = [[], undefined, []];
  }

  /** Opens or closes tables until so many are open, and gives the place for the next line. */
  private linesAt(depth: number): string[] {
    if (depth > MAX_TABLE_DEPTH) throw new Error(`It nests over ${MAX_TABLE_DEPTH} tables deep.`);
    const place = (): string[] => this.tables.at(-1)?.lines ?? this.lines;
    while (this.tables.length < depth) this.tables.push(new OpenTable());
    while (this.tables.length > Math.max(depth, 0)) {
      for (const line of this.tables.pop()?.close() ?? []) place().push(line);
    }
    return place();
  }

  private linesOf(group: Group | undefined, state: State): string[] {
    return group ? new Story(this.file).read(group, { ...state, style: {} }) : [];
  }

  /** A group's text without marks or paragraphs. */
  private textOf(group: Group | undefined, state: State): string {
    const story = new Story(this.file);
    if (group) story.walk(group, state);
    return runsToText(story.runs.map(({ text }) => ({ text })));
  }

  private group(group: Group, state: State): void {
    const { appendix } = this.file;
    const level = { ...state.style, script: undefined };
    const margin = /^(header|footer)[lrf]?$/.exec(group.name)?.[1];
    if (margin) {
      return appendix.addMargin(
        margin === 'header' ? 'Header' : 'Footer',
        this.linesOf(group, state),
      );
    }

    switch (group.name) {
      case 'field':
        return this.field(group, state);
      case 'footnote': {
        const kind = valueOf(group, 'ftnalt') ? 'endnote' : 'footnote';
        const label = numeral(++this.file.noteCounts[kind], kind === 'endnote' ? 'i' : '1');
        return this.add(appendix.addNote(label, this.linesOf(group, state)), level);
      }
      case 'atnauthor':
        this.commentAuthor = this.textOf(group, state);
        return;
      case 'annotation':
        return this.add(appendix.addComment(this.linesOf(group, state), this.commentAuthor), {});
      // A list's number is saved as it was last printed.
      case 'listtext':
      case 'pntext': {
        const text = this.textOf(group, state).trim();
        this.marker = /^([^\p{L}\d]|o)$/u.test(text) ? bullet(text) : text;
        return;
      }
      case 'shptxt':
      case 'dptxbxtext':
        this.textBoxes.push(...tagged('Text box', this.linesOf(group, state)));
        return;
      case 'shp':
        if (property(group, 'pib')) this.add(this.image(group, state), level);
        this.textBoxes.push(
          ...tagged('Text box', [this.textOf(property(group, 'gtextUNICODE'), state)]),
        );
        return void this.walk(group, state);
      case 'pict':
      case 'NeXTGraphic':
        return this.add(this.image(group, state), level);
      case 'object':
        return this.add(named('Embedded object', asciiOf(findGroups(group, 'objclass')[0])), level);
      // The outer row's definition stays in force after a row of the table inside it.
      case 'nesttableprops': {
        const outer = this.row;
        this.walk(group, state);
        this.row = outer;
        return;
      }
      case 'mmath': {
        const text = equationToText(element('', this.mathOf(group, state)));
        return this.add(apart(this.runs, text), level);
      }
      // The same text twice: in the code page, and in Unicode.
      case 'upr':
        return findGroups(group, 'ud').forEach((unicode) => this.walk(unicode, state));
      default:
        if (group.isOptional ? KNOWN.test(group.name) : !SKIPPED.test(group.name)) {
          this.walk(group, state);
        }
    }
  }

  private image(group: Group, state: State): string {
    return named('Image', this.textOf(property(group, 'wzDescription'), state));
  }

  private field(group: Group, state: State): void {
    const [code, result] = ['fldinst', 'fldrslt'].map((name) =>
      groupsOf(group).find((each) => each.name === name),
    );
    const instruction = this.textOf(code, state);
    const form = this.formValue(findGroups(code, 'formfield')[0], state);
    if (form !== undefined) return this.add(form, state.style);
    // The saved result of a symbol is often empty, or its code without its font.
    const isSymbol = /^\s*SYMBOL\b/.test(instruction);
    const before = this.runCount;
    const link = fieldLink(instruction) ?? state.style.link;
    if (result && !isSymbol) this.walk(result, { ...state, style: { ...state.style, link } });
    if (this.runCount === before) this.add(fieldText(instruction, this.runs), state.style);
  }

  private formValue(form: Group | undefined, state: State): string | undefined {
    const [settings = form] = groupsOf(form).filter((each) => !each.isOptional);
    const saved = valueOf(settings, 'ffres') ?? FORM.unset;
    const chosen = saved === FORM.unset ? (valueOf(settings, 'ffdefres') ?? 0) : saved;
    const type = valueOf(settings, 'fftype');
    if (type === FORM.checkbox) return checkbox(chosen === 1);
    return type === FORM.list ? this.textOf(findGroups(form, 'ffl')[chosen], state) : undefined;
  }

  /** An equation is Word's XML, with `{\mnum ...}` for `<m:num>`. Text may lie between groups. */
  private mathOf(parent: Group, state: State): Element[] {
    const elements: Element[] = [];
    let loose: Group['items'] = [];
    const endRun = (): void => {
      const text = this.textOf({ ...parent, items: loose }, state);
      if (text !== '') elements.push(element('r', [element('t', [text])]));
      loose = [];
    };
    for (const item of parent.items) {
      if (typeof item === 'string' || 'word' in item) loose.push(item);
      else if (item.name !== 'mmathPict' && (item.name.startsWith('m') || !item.isOptional)) {
        endRun();
        const inner = this.mathOf(item, state);
        const val = find(inner[0], 't')?.text;
        elements.push(
          ...(item.name.startsWith('m') ? [element(item.name.slice(1), inner, { val })] : inner),
        );
      }
    }
    endRun();
    return elements;
  }
}

/** The value of one of a shape's settings. */
function property(shape: Group, name: string): Group | undefined {
  const settings = groupsOf(shape)
    .flatMap(groupsOf)
    .filter((each) => each.name === 'sp');
  const wanted = settings.find((each) => asciiOf(findGroups(each, 'sn')[0]) === name);
  return findGroups(wanted, 'sv')[0];
}
