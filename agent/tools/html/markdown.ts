// Writes a tidied page as Markdown. Nothing is escaped: a model would copy the backslash of
// snake\_case into its answer.
import {
  hidden,
  lowered,
  numeral,
  raised,
  struck,
  type NumeralStyle,
} from '../../text/notation.js';
import { BLOCKS, HEADINGS, named, type Element, type Node } from './dom.js';
import { isDataTable, tableToLine, tableToMarkdown } from './table.js';
import { PICTURE } from './tidy.js';

const GAPS = ['', ' ', '\n', '\n\n'];
const SPACE = 1;
const LINE = 2;
const PARAGRAPH = 3;
const IRREGULAR_SPACE = /[^\S ]| {2}|\u00AD/;
const NUMERAL_STYLES: [RegExp, NumeralStyle][] = [
  [/lower-(alpha|latin)/, 'a'],
  [/upper-(alpha|latin)/, 'A'],
  [/lower-roman/, 'i'],
  [/upper-roman/, 'I'],
];

export function toMarkdown(element: Element): string {
  const writer = new Writer(false);
  writer.add(element);
  return writer.end();
}

/** Holds white space back until text follows, so that the widest gap between two texts wins. */
class Writer {
  private text = '';
  private firstGap = 0;
  private gap = 0;
  /** A power or an index, whose brackets depend on what follows. */
  private held: ((next: string) => string) | undefined;

  constructor(private readonly isInTable: boolean) {}

  end(): string {
    this.release('');
    return this.text;
  }

  add(node: Node): void {
    if (typeof node === 'string') return this.addText(node);
    const isBlock = BLOCKS.has(node.name) && node.name !== 'li';
    if (isBlock) this.space(PARAGRAPH);
    if (node.isHidden) this.wrap(node, hidden, (inner) => inner.addElement(node));
    else this.addElement(node);
    if (node.isUnfilled) this.addText(' [not loaded] ');
    if (isBlock) this.space(PARAGRAPH);
  }

  private addElement(element: Element): void {
    switch (element.name) {
      case 'br':
        return this.space(this.gap >= LINE ? PARAGRAPH : LINE);
      case 'a':
        return this.addLink(element);
      case 'b':
      case 'strong':
        return this.wrap(element, (text) => emphasised(text, '**'));
      case 'i':
      case 'em':
        return this.wrap(element, (text) => emphasised(text, '*'));
      case 'code':
        return this.wrap(element, (text) => (text.includes('`') ? text : emphasised(text, '`')));
      case 'del':
      case 's':
      case 'strike':
        return this.wrap(element, (text) => text.replace(/.+/g, (line) => struck(line)));
      case 'q':
        return this.wrap(element, (text) => `“${text}”`);
      case 'rt':
        return this.wrap(element, (text) => `(${text})`);
      case 'sup':
      case 'sub':
        return this.addScript(element);
      case 'blockquote':
        return this.wrap(element, (text) => text.replace(/^/gm, '> '));
      case 'dt':
        // As a list item, a term such as "Advertisement" is not taken for noise.
        return this.wrap(element, (text) => `- ${text}`);
      case 'pre':
        return this.write(this.isInTable ? codeOf(element).trim() : fenced(codeOf(element)));
      case 'ol':
      case 'ul':
        return this.addList(element);
      case 'li':
        return this.addItem(element, '- ');
      case 'table':
        return isDataTable(element) ? this.addTable(element) : this.addChildren(element);
      case 'button':
      case 'label':
        this.space(SPACE);
        this.addChildren(element);
        return this.space(SPACE);
      default:
        if (!HEADINGS.has(element.name) || this.isInTable) return this.addChildren(element);
        return this.wrap(element, (text) => heading(element, text));
    }
  }

  private addChildren({ children }: Element): void {
    for (const child of children) this.add(child);
  }

  private addText(raw: string): void {
    const core = raw.trim();
    if (core === '') return this.space(raw ? SPACE : 0);
    if (raw[0] !== core[0]) this.space(SPACE);
    const isRegular = !IRREGULAR_SPACE.test(core);
    this.write(isRegular ? core : core.replace(/\s+/g, ' ').replaceAll('\u00AD', ''));
    if (raw.at(-1) !== core.at(-1)) this.space(SPACE);
  }

  private addLink(link: Element): void {
    const href = link.get('href');
    if (!href || href === '#') return this.addChildren(link);
    this.wrap(link, (text) => `[${text.replace(/^#+ /, '').replace(/\s+/g, ' ')}](${href})`);
  }

  private addScript(script: Element): void {
    const isNote = script.find(named('a')) ?? script.parent?.name === 'a';
    if (script.text.startsWith('[') || script.find(named(PICTURE))) return this.addChildren(script);
    if (isNote && /^[\d\s,–-]+$/.test(script.text)) return this.wrap(script, (text) => `[${text}]`);
    const inner = this.inner();
    inner.addChildren(script);
    const text = inner.end();
    if (text) {
      this.space(inner.firstGap);
      this.release('^');
      this.write('');
      this.held = (next) => (script.name === 'sup' ? raised : lowered)(text, next);
    }
    this.space(inner.gap);
  }

  private addList(list: Element): void {
    const step = list.has('reversed') ? -1 : 1;
    const count = list.elements.filter(named('li')).length;
    let number = integerAt(list, 'start') ?? (step > 0 ? 1 : count);
    const addItems = (parent: Element): void => {
      for (const child of parent.children) {
        if (typeof child === 'string' || child.isUnfilled) this.add(child);
        else if (child.name === 'div' && !child.isHidden) addWrapped(child);
        else if (child.name !== 'li' || child.isHidden) this.add(child);
        else {
          number = integerAt(child, 'value') ?? number;
          const style = numeralStyleOf(child) ?? numeralStyleOf(list);
          const isNumbered = list.name === 'ol' || style !== undefined;
          this.addItem(child, isNumbered ? `${numeral(number, style ?? '1')}. ` : '- ');
          number += step;
        }
      }
    };
    const addWrapped = (wrapper: Element): void => {
      this.space(LINE);
      addItems(wrapper);
      this.space(LINE);
    };
    addItems(list);
  }

  private addItem(item: Element, marker: string): void {
    const inner = this.inner();
    inner.addChildren(item);
    const text = inner.end();
    this.space(LINE);
    if (text) this.write(marker + text.replace(/\n+/g, `\n${' '.repeat(marker.length)}`));
    this.space(LINE);
  }

  private addTable(table: Element): void {
    const cells = new Map<Element, string>();
    const contentOf = (cell: Element): string => {
      const content = cells.get(cell) ?? Writer.cellToText(cell);
      cells.set(cell, content);
      return content;
    };
    for (const caption of table.elements.filter(named('caption'))) this.add(caption);
    this.write((this.isInTable ? tableToLine : tableToMarkdown)(table, contentOf));
  }

  private static cellToText(cell: Element): string {
    const writer = new Writer(true);
    writer.add(cell);
    const text = writer.end() || (cell.get('sign') ?? '');
    if (!text.includes('\n')) return cell.parent?.isHidden ? hidden(text) : text;
    const lines = text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
    if (cell.find(named('li'))) return lines.map((line) => line.replace(/^- /, '')).join('; ');
    // Two numbers with only a space between them would read as one.
    return lines
      .join('\n')
      .replace(/(?<=\d)\n(?=\d)/g, '; ')
      .replaceAll('\n', ' ');
  }

  private inner(): Writer {
    return new Writer(this.isInTable);
  }

  /** Marks an element's text, and keeps its white space outside the marks. */
  private wrap(
    element: Element,
    mark: (text: string) => string,
    fill?: (inner: Writer) => void,
  ): void {
    const inner = this.inner();
    if (fill) fill(inner);
    else inner.addChildren(element);
    const text = inner.end();
    if (text) {
      this.space(inner.firstGap);
      this.write(mark(text));
    }
    this.space(inner.gap);
  }

  private space(gap: number): void {
    if (gap > this.gap) this.gap = gap;
  }

  private write(text: string): void {
    this.release(this.gap ? '' : text.slice(0, 2));
    if (this.text) this.text += GAPS[this.gap];
    else this.firstGap ||= this.gap;
    this.text += text;
    this.gap = 0;
  }

  private release(next: string): void {
    if (this.held) this.text += this.held(next);
    this.held = undefined;
  }
}

/** Markdown's marks cannot span lines. */
function emphasised(text: string, mark: string): string {
  return text.includes('\n') ? text : mark + text + mark;
}

function heading({ name }: Element, text: string): string {
  return `${'#'.repeat(Number(name[1]))} ${text.replace(/(?<!\n)\n(?!\n)/g, ' ')}`;
}

/** Old directory listings and mail archives keep their links in `pre`. In code they are noise. */
function codeOf(node: Node, showsLinks = true): string {
  if (typeof node === 'string') return node;
  if (node.name === 'br') return '\n';
  const text = node.children
    .map((child) => codeOf(child, showsLinks && node.name !== 'code'))
    .join('');
  if (node.name === 'sup') return raised(text);
  if (node.name === 'sub') return lowered(text);
  if (named('del', 's', 'strike')(node)) return struck(text);
  if (node.name === 'div' && !text.endsWith('\n')) return `${text}\n`;
  const href = showsLinks && node.name === 'a' ? node.get('href') : undefined;
  return href && href !== '#' ? `[${text}](${href})` : text;
}

function fenced(code: string): string {
  if (!code.trim()) return '';
  const longestRun = (code.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${code.replace(/^\n+/, '').replaceAll('\u00A0', ' ').trimEnd()}\n${fence}`;
}

function numeralStyleOf(element: Element): NumeralStyle | undefined {
  const styled = NUMERAL_STYLES.find(([pattern]) => pattern.test(element.style))?.[1];
  const type = element.get('type') ?? '';
  return styled ?? (/^[1aAiI]$/.test(type) ? (type as NumeralStyle) : undefined);
}

function integerAt(element: Element, attribute: string): number | undefined {
  const value = Number.parseInt(element.get(attribute) ?? '', 10);
  return Number.isNaN(value) ? undefined : value;
}
