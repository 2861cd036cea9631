// What OpenDocument's styles say about a text, and the numbers that its lists give.
import { numeral, type Style } from '../../../text/notation.js';
import { inFont } from '../../../text/symbols.js';
import { bullet, repeatedLetter, type ListCounter } from './blocks.js';
import { attribute, child, find, findAll, indexBy, type Element } from './xml.js';

const MAX_PARENTS = 50;
/** Text moved by less of its height is only being lined up. */
const MIN_SHIFT_PERCENT = 5;

export interface Look extends Style {
  font?: string;
}

export class OdfStyles {
  readonly outline?: Element;
  private readonly styles: Map<string, Element>;
  private readonly lists: Map<string | undefined, Element>;
  private readonly fonts: Map<string | undefined, Element>;

  /** A later part's styles replace an earlier one's of the same name. */
  constructor(...parts: Element[]) {
    const sheets = parts
      .flatMap((part) => part.children.at(-1)?.children ?? [])
      .filter(({ name }) => name !== 'body');
    const all = (name: string): Element[] => sheets.flatMap((sheet) => findAll(sheet, name));
    this.styles = new Map(
      all('style').map((style) => [
        `${attribute(style, 'family')} ${attribute(style, 'name')}`,
        style,
      ]),
    );
    this.lists = indexBy([...all('outline-style'), ...all('list-style')], 'name');
    this.fonts = indexBy(all('font-face'), 'name');
    this.outline = all('outline-style')[0];
  }

  /** An element's style and its parents, the nearest first. */
  chain(owner: Element, family: string): Element[] {
    const chain: Element[] = [];
    let style = this.styles.get(`${family} ${attribute(owner, 'style-name')}`);
    while (style && chain.push(style) < MAX_PARENTS) {
      style = this.styles.get(`${family} ${attribute(style, 'parent-style-name')}`);
    }
    return chain;
  }

  lookOf(owner: Element, family: string, outer: Look): Look {
    const properties = this.chain(owner, family).map((style) => child(style, 'text-properties'));
    const valueOf = (name: string): string | undefined =>
      properties.map((each) => attribute(each, name)).find(Boolean);
    const position = valueOf('text-position');
    const line = valueOf('text-line-through-style') ?? valueOf('text-line-through-type');
    return {
      ...outer,
      script: position ? scriptOf(position) : outer.script,
      isStruck: line ? line !== 'none' : outer.isStruck,
      isHidden: outer.isHidden || valueOf('display') === 'none',
      font: properties.map((each) => this.fontOf(each)).find(Boolean) ?? outer.font,
    };
  }

  private fontOf(properties: Element | undefined): string | undefined {
    const name = attribute(properties, 'font-name');
    const family = attribute(this.fonts.get(name) ?? properties, 'font-family') ?? name;
    return family?.replace(/['"]|,.*/g, '');
  }

  list(name: string | undefined): Element | undefined {
    return this.lists.get(name);
  }

  /** Counts one item of a list, or one heading, and gives its bullet or number. */
  nextMarker(
    list: Element | undefined,
    counter: ListCounter,
    level: number,
    start?: string,
  ): string {
    const rulesOf = (index: number): Element | undefined =>
      list?.children.find((each) => attribute(each, 'level') === String(index + 1));
    const startOf = (index: number): number =>
      Number(attribute(rulesOf(index), 'start-value') ?? 1);
    if (start) counter.restart(level);
    counter.advance(level, start ? Number(start) : startOf(level));

    const rules = rulesOf(level);
    if (attribute(rules, 'num-format') === undefined) {
      return bullet(
        inFont(attribute(rules, 'bullet-char') ?? '', this.fontOf(find(rules, 'text-properties'))),
      );
    }
    const numberAt = (index: number): string =>
      spelled(counter.current(index, startOf(index)), rulesOf(index));
    const pattern = attribute(rules, 'num-list-format');
    if (pattern) {
      return pattern
        .replace(/%(\d+)%/g, (_, place: string) =>
          Number(place) > level + 1 ? '' : numberAt(Number(place) - 1),
        )
        .trim();
    }

    const shown = Math.min(Number(attribute(rules, 'display-levels') ?? 1), level + 1);
    const numbers = Array.from({ length: shown }, (_, index) =>
      numberAt(level + 1 - shown + index),
    );
    const [prefix = '', suffix = ''] = ['num-prefix', 'num-suffix'].map((name) =>
      attribute(rules, name),
    );
    return (prefix + numbers.filter(Boolean).join('.') + suffix).trim();
  }
}

function scriptOf(position: string): Style['script'] {
  const shift = parseFloat(position);
  if (position.startsWith('super') || shift >= MIN_SHIFT_PERCENT) return 'super';
  return position.startsWith('sub') || shift <= -MIN_SHIFT_PERCENT ? 'sub' : undefined;
}

function spelled(count: number, rules: Element | undefined): string {
  const format = attribute(rules, 'num-format');
  if (!format) return '';
  if (format === 'i' || format === 'I') return numeral(count, format);
  if (format !== 'a' && format !== 'A') {
    return String(count).padStart(format.startsWith('01') ? 2 : 1, '0');
  }
  return attribute(rules, 'num-letter-sync') === 'true'
    ? repeatedLetter(count, format)
    : numeral(count, format);
}
