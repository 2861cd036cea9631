// What a Word paragraph or run inherits from its styles, and the number that a list gives it.
import { numeral, type Style } from '../../../text/notation.js';
import { inFont, isSymbolFont } from '../../../text/symbols.js';
import { bullet, ListCounter, listLevel, repeatedLetter, type Layout } from './blocks.js';
import { isOn, isTrue, setting } from './office.js';
import { attribute, child, childrenNamed, find, findAll, indexBy, type Element } from './xml.js';

const MAX_BASED_ON = 50;
export const BODY_OUTLINE_LEVEL = 9;
/** Text moved by less than 2 points is only being lined up. */
export const MIN_SHIFT_HALF_POINTS = 4;
const MAX_SHIFTED_CHARS = 6;
const ORDINAL_ENDINGS: Record<string, string> = { one: 'st', two: 'nd', few: 'rd' };

type Chain = (Element | undefined)[];

export class Styles {
  private readonly styles: Map<string | undefined, Element>;
  private readonly defaultStyle?: Element;
  private readonly defaultRun?: Element;
  private readonly lists: Map<string | undefined, Element>;
  private readonly definitions: Map<string | undefined, Element>;
  /** Lists with one definition count together. */
  private readonly counters = new Map<Element, ListCounter>();
  private readonly restarted = new Set<Element>();

  constructor(styles: Element, numbering: Element) {
    const all = findAll(styles, 'style');
    this.styles = indexBy(all, 'styleId');
    this.defaultStyle = all.find(
      (style) => attribute(style, 'type') === 'paragraph' && isTrue(attribute(style, 'default')),
    );
    this.defaultRun = child(find(styles, 'rPrDefault'), 'rPr');
    this.lists = indexBy(findAll(numbering, 'num'), 'numId');
    this.definitions = indexBy(findAll(numbering, 'abstractNum'), 'abstractNumId');
  }

  /** A paragraph's style and those that it is based on, the nearest first. */
  stylesOf(paragraph: Element): Element[] {
    return this.ancestry(this.styles.get(setting(paragraph, 'pPr', 'pStyle')) ?? this.defaultStyle);
  }

  private ancestry(first: Element | undefined): Element[] {
    const styles: Element[] = [];
    for (let at = first; at && styles.length < MAX_BASED_ON;) {
      styles.push(at);
      at = this.styles.get(setting(at, 'basedOn'));
    }
    return styles;
  }

  lookOf(
    run: Element,
    paragraphStyles: Element[],
  ): { style: Style; decode: (text: string) => string } {
    const own = this.ancestry(this.styles.get(setting(run, 'rPr', 'rStyle')));
    const chain = [run, ...own, ...paragraphStyles].map((owner) => child(owner, 'rPr'));
    chain.push(this.defaultRun);
    const fonts = chain.map((properties) => child(properties, 'rFonts'));
    const [ascii, other] = ['ascii', 'hAnsi'].map((range) =>
      fonts
        .map((names) => attribute(names, `${range}Theme`) ?? attribute(names, range))
        .find(Boolean),
    );
    // Word has one font for ASCII, and another for the characters after it.
    const decode = (text: string): string =>
      text.replace(/([ -~]+)|[^ -~]+/g, (part, isAscii) =>
        inFont(part, isAscii || (!isSymbolFont(other) && part >= '\uF000') ? ascii : other),
      );
    const style = {
      script: scriptOf(run, chain),
      isStruck: isOn(nearest(chain, 'strike')) || isOn(nearest(chain, 'dstrike')),
      isHidden: isOn(nearest(chain, 'vanish')),
    };
    return { style, decode };
  }

  /** Call it once for each paragraph, in order, since it counts them. */
  layoutOf(paragraph: Element, styles: Element[]): Layout {
    const chain = [paragraph, ...styles].map((owner) => child(owner, 'pPr'));
    const name = setting(styles[0], 'name') ?? setting(chain[0], 'pStyle') ?? '';
    const outline = Number(setting(nearest(chain, 'outlineLvl')) ?? BODY_OUTLINE_LEVEL);
    const heading =
      Number(/^heading ?(\d)$/i.exec(name)?.[1]) ||
      (outline < BODY_OUTLINE_LEVEL ? outline + 1 : 0);

    const numbering = chain.map((properties) => child(properties, 'numPr'));
    const list = this.lists.get(setting(nearest(numbering, 'numId')));
    const definition = this.definitionOf(list);
    if (!list || !definition) return { heading };
    const ids = styles.map((style) => attribute(style, 'styleId'));
    const styleLevel = childrenNamed(definition, 'lvl').find((each) =>
      ids.includes(setting(each, 'pStyle') ?? ''),
    );
    const level = listLevel(setting(nearest(numbering, 'ilvl')) ?? attribute(styleLevel, 'ilvl'));
    return { heading, level, marker: this.nextMarker(list, definition, level) };
  }

  private definitionOf(list: Element | undefined): Element | undefined {
    const own = this.definitions.get(setting(list, 'abstractNumId'));
    const listStyle = this.styles.get(setting(own, 'numStyleLink'));
    const linked = this.lists.get(setting(listStyle, 'pPr', 'numPr', 'numId'));
    return this.definitions.get(setting(linked, 'abstractNumId')) ?? own;
  }

  private nextMarker(list: Element, definition: Element, level: number): string {
    const at = (owner: Element, name: string, index: number): Element | undefined =>
      childrenNamed(owner, name).find((each) => attribute(each, 'ilvl') === String(index));
    const rulesOf = (index: number): Element | undefined =>
      child(at(list, 'lvlOverride', index), 'lvl') ?? at(definition, 'lvl', index);
    const startOf = (index: number): number =>
      Number(
        setting(at(list, 'lvlOverride', index), 'startOverride') ??
          setting(rulesOf(index), 'start') ??
          0,
      );
    const goesOn = (deeper: number): boolean =>
      level >= Number(setting(rulesOf(deeper), 'lvlRestart'));

    const counter = this.counters.get(definition) ?? new ListCounter();
    this.counters.set(definition, counter);
    const restart = child(at(list, 'lvlOverride', level), 'startOverride');
    if (restart && !this.restarted.has(restart)) {
      this.restarted.add(restart);
      counter.restart(level);
    }
    counter.advance(level, startOf(level), goesOn);

    const rules = rulesOf(level);
    const pattern = setting(rules, 'lvlText') ?? '';
    if (!rules || setting(rules, 'numFmt') === 'bullet') {
      return bullet(inFont(pattern, attribute(find(rules, 'rFonts'), 'ascii')));
    }
    const marker = pattern.replace(/%([1-9])/g, (_, digit: string) => {
      const index = Number(digit) - 1;
      const count = index > level ? startOf(index) : counter.current(index, startOf(index));
      const format = setting(find(rulesOf(index), 'numFmt'));
      const isLegal = isOn(child(rules, 'isLgl')) && format !== 'decimalZero';
      return spelled(count, isLegal ? 'decimal' : format);
    });
    return marker.trim();
  }
}

function nearest(chain: Chain, name: string): Element | undefined {
  for (const properties of chain) {
    const found = child(properties, name);
    if (found) return found;
  }
  return undefined;
}

function scriptOf(run: Element, chain: Chain): Style['script'] {
  const alignment = setting(nearest(chain, 'vertAlign'));
  if (alignment === 'superscript') return 'super';
  if (alignment === 'subscript') return 'sub';
  // Converters from PDF raise a power by its position.
  const shift = parseFloat(setting(nearest(chain, 'position')) ?? '0');
  const length = child(run, 't')?.text.length ?? Infinity;
  if (!(Math.abs(shift) >= MIN_SHIFT_HALF_POINTS) || length > MAX_SHIFTED_CHARS) return undefined;
  return shift > 0 ? 'super' : 'sub';
}

/** Numbers in words and in other scripts are given in digits. */
export function spelled(count: number, format: string | undefined): string {
  switch (format) {
    case 'none':
    case 'bullet':
      return '';
    case 'lowerLetter':
      return repeatedLetter(count, 'a');
    case 'upperLetter':
      return repeatedLetter(count, 'A');
    case 'lowerRoman':
      return numeral(count, 'i');
    case 'upperRoman':
      return numeral(count, 'I');
    case 'decimalZero':
      return String(count).padStart(2, '0');
    case 'ordinal':
    case 'ordinalText':
      return (
        count +
        (ORDINAL_ENDINGS[new Intl.PluralRules('en', { type: 'ordinal' }).select(count)] ?? 'th')
      );
    default:
      return String(count);
  }
}
