// The little of a page's CSS that changes what its text means. Linked style sheets are not read.
import type { Element } from './dom.js';

const MEANINGFUL =
  /line-through|vertical-align: ?(su[pb]|[-.\d])|[\s;{]top: ?[-.\d]+em|list-style(-type)?: ?(low|upp)|content: ?["'](?!["' ])|display: ?none|font-family: ?["']?(Symbol|Wingdings)/i;
/** Another rule, which is too complex to be read here, probably shows these again. */
const SHOWN = /\b(active|show|shown|open|current|selected|visible)\b|\b(sm|md|lg|xl)[:-]/;
const CONDITIONAL = /@(media|supports|container|keyframes)/g;
const SIMPLE_SELECTOR = /^(?:[a-z\d]*\.([\w-]+)|#([\w-]+)|(ol))(::?(?:before|after))?$/;
const CONTENT = /(?:^|[;\s])content: ?(["'])(.+?)\1/;
const MIN_RISE = 0.15;
const MIN_RAISE_POINTS = 2;
const MAX_RULE_CHARS = 2_000;

/** Classes that mean the same on any site, for when the style sheet is another file. */
const WELL_KNOWN: [string, string][] = [
  ['sup super superscript align-super', 'vertical-align:super'],
  ['subscript align-sub', 'vertical-align:sub'],
  [
    `strike strikethrough strikeout struck line-through text-decoration-line-through
    old-price price-old was-price a-text-strike`,
    'text-decoration:line-through',
  ],
  ['lower-alpha loweralpha', 'list-style-type:lower-alpha'],
  ['upper-alpha upperalpha', 'list-style-type:upper-alpha'],
  ['lower-roman lowerroman', 'list-style-type:lower-roman'],
  ['upper-roman upperroman', 'list-style-type:upper-roman'],
];
const DEFAULTS = WELL_KNOWN.flatMap(([classes, style]) =>
  classes.split(/\s+/).map((name): [string, string] => [name, style]),
);

export class Styles {
  /** By class, id or `ol`. */
  private readonly rules = new Map(DEFAULTS);

  constructor(sheets: string[]) {
    for (const sheet of sheets) {
      for (const rule of unconditional(sheet).split('}')) {
        if (rule.length <= MAX_RULE_CHARS && MEANINGFUL.test(rule)) this.add(rule);
      }
    }
  }

  /** The element's declarations, with its own last. */
  of(element: Element): string {
    let style = element.name === 'ol' ? (this.rules.get('ol') ?? '') : '';
    if (element.label) {
      for (const name of element.label.split(' ')) {
        const rule = this.rules.get(name);
        if (rule) style += `;${rule}`;
      }
    }
    const own = element.get('style');
    return own ? `${style};${own.toLowerCase().replace(/\s+/g, '')}` : style;
  }

  private add(rule: string): void {
    const [selectors = '', body = ''] = rule.split('{').slice(-2);
    for (const selector of selectors.replace(/^.*\*\//s, '').split(',')) {
      const [, byClass, byId, tag, pseudo] = SIMPLE_SELECTOR.exec(selector.trim()) ?? [];
      const key = byClass ?? byId ?? tag;
      if (!key || (this.rules.get(key)?.length ?? 0) > MAX_RULE_CHARS) continue;
      const style = pseudo
        ? `content:${CONTENT.exec(body)?.[2] ?? ''}`
        : body.replace(/\s+|visibility/g, '').replaceAll('display:', 'display:sheet-');
      this.rules.set(key, `${this.rules.get(key) ?? ''};${style}`);
    }
  }
}

export function isStyledHidden({ style, label }: Element): boolean {
  if (!style) return false;
  const display = style.slice(style.lastIndexOf('display:'));
  if (display.startsWith('display:none') || style.includes('visibility:hidden')) return true;
  return display.startsWith('display:sheet-none') && !SHOWN.test(label);
}

/** Exports also raise or lower small text by a length. */
export function scriptOf(element: Element): 'sup' | 'sub' | undefined {
  const { style } = element;
  const keyword = /vertical-align:(sup|sub)/.exec(style)?.[1];
  if (keyword) return keyword as 'sup' | 'sub';
  // Word's raised text keeps its size. It also shifts the picture of a formula, to line it up.
  const raise = Number(/mso-text-raise:(-?[.\d]+)pt/.exec(style)?.[1] ?? 0);
  if (Math.abs(raise) >= MIN_RAISE_POINTS && !element.find(() => true)) {
    return raise > 0 ? 'sup' : 'sub';
  }
  if (!/font-size:(0?\.\d+em|[1-8]\d(\.\d+)?%|smaller)/.test(style)) return undefined;
  const top = style.includes('position:relative') ? /;top:(-?[.\d]+)em/.exec(style)?.[1] : 0;
  const rise = Number(/vertical-align:(-?[.\d]+)/.exec(style)?.[1] ?? 0) - Number(top ?? 0);
  if (!(Math.abs(rise) >= MIN_RISE)) return undefined;
  return rise > 0 ? 'sup' : 'sub';
}

/** Without the blocks that apply only to some screens, or to print. */
function unconditional(sheet: string): string {
  let kept = '';
  let from = 0;
  for (const { index } of sheet.matchAll(CONDITIONAL)) {
    if (index < from) continue;
    kept += sheet.slice(from, index);
    let depth = 0;
    for (from = index; from < sheet.length; from++) {
      if (sheet[from] === '{') depth++;
      else if (sheet[from] === '}' && --depth <= 0) break;
    }
  }
  return kept + sheet.slice(from);
}

/** The text that the style puts before or after an element. */
export function generatedText({ style }: Element): string {
  const content = /;content:([^;]+)/.exec(style)?.[1] ?? '';
  return content.replace(/\\([\da-f]{1,5}) ?/gi, (_, code: string) =>
    String.fromCodePoint(Number.parseInt(code, 16)),
  );
}
