// The text of a shape, a slide's table cell or a chart's title (DrawingML).
import { numeral, type NumeralStyle, type Run } from '../../../text/notation.js';
import { inFont, isSymbolFont } from '../../../text/symbols.js';
import { apart, bullet, ListCounter, listLevel, paragraph } from './blocks.js';
import { equationToText } from './equation.js';
import type { Part } from './office.js';
import { attribute, child, findAll, type Element } from './xml.js';

const BULLET = /^bu(None|AutoNum|Char|Blip)$/;
const NUMERALS: Record<string, NumeralStyle> = {
  alphaLc: 'a',
  alphaUc: 'A',
  romanLc: 'i',
  romanUc: 'I',
};

/** `inherited` holds the list styles that the text falls back on, the nearest first. */
export function drawnText(
  body: Element | undefined,
  part: Part,
  inherited: Element[] = [],
): string[] {
  const counter = new ListCounter();
  /** How each level was last numbered. Numbering in another way starts again. */
  const schemes: string[] = [];
  const listStyles = [child(body, 'lstStyle'), ...inherited];

  return findAll(body, 'p').flatMap((element) => {
    const own = child(element, 'pPr');
    const level = listLevel(attribute(own, 'lvl'));
    const styles = listStyles.map((style) => child(style, `lvl${level + 1}pPr`));
    const defaults = styles.map((style) => child(style, 'defRPr'));
    const runs: Run[] = [];
    for (const each of element.children) addRun(runs, each, part, defaults);
    if (runs.every(({ text }) => text.trim() === '')) return [];

    const settings = [own, ...styles].flatMap((style) => style?.children ?? []);
    const sign = settings.find(({ name }) => BULLET.test(name));
    const { type = '', startAt = '1', char = '' } = sign?.attributes ?? {};
    if (schemes[level] !== type + startAt) counter.restart(level);
    schemes[level] = type + startAt;
    const count = counter.advance(level, Number(startAt));

    if (!sign || sign.name === 'buNone') return paragraph(runs);
    const font = settings.find(({ name }) => name === 'buFont')?.attributes.typeface;
    const marker = sign.name === 'buAutoNum' ? numbered(count, type) : bullet(inFont(char, font));
    return paragraph(runs, { level, marker });
  });
}

/** A scheme is named as in `romanLcParenBoth`. */
function numbered(count: number, scheme: string): string {
  const number = numeral(count, NUMERALS[scheme.slice(0, 'alphaLc'.length)] ?? '1');
  if (scheme.endsWith('ParenBoth')) return `(${number})`;
  if (scheme.endsWith('ParenR')) return `${number})`;
  return scheme.endsWith('Plain') ? number : `${number}.`;
}

function addRun(
  runs: Run[],
  element: Element,
  part: Part,
  defaults: (Element | undefined)[],
): void {
  const { name } = element;
  if (name === 'br') runs.push({ text: '\n' });
  else if (name === 'm') runs.push({ text: apart(runs, equationToText(element)) });
  else if (name === 'r' || name === 'fld') {
    runs.push(runOf(element, part, [child(element, 'rPr'), ...defaults]));
  } else if (name === 'AlternateContent') {
    for (const each of element.children[0]?.children ?? []) addRun(runs, each, part, defaults);
  }
}

function runOf(run: Element, part: Part, styles: (Element | undefined)[]): Run {
  const valueOf = (name: string): string | undefined =>
    styles.map((style) => style?.attributes[name]).find(Boolean);
  const fontOf = (name: string): string | undefined =>
    styles.map((style) => child(style, name)?.attributes.typeface).find(Boolean);

  const saved = child(run, 't')?.text ?? '';
  // The `sym` font draws only the private codes.
  const text = isSymbolFont(fontOf('latin'))
    ? inFont(saved, fontOf('latin'))
    : saved.replace(/[\uF020-\uF0FF]/g, (code) => inFont(code, fontOf('sym')));
  const baseline = parseFloat(valueOf('baseline') ?? '0');
  return {
    text,
    script: baseline > 0 ? 'super' : baseline < 0 ? 'sub' : undefined,
    isStruck: (valueOf('strike') ?? 'noStrike') !== 'noStrike',
    link: linkOf(child(styles[0], 'hlinkClick'), part),
  };
}

/** A link to an address. One with an action moves within the show. */
export function linkOf(click: Element | undefined, part: Part): string | undefined {
  return click?.attributes.action?.includes('jump') ? undefined : part.target(click);
}
