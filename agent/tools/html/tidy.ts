// Rewrites a page in one pass, so that all that it means is in its text and its elements' names.
import { fraction } from '../../text/notation.js';
import { inFont, isSymbolFont } from '../../text/symbols.js';
import { BLOCKS, bodyOf, Element, named, names, type Node } from './dom.js';
import { fieldToText, tickBox } from './fields.js';
import { formulaOf } from './math.js';
import { emptyCellToText, emptyLinkToText, pictureToText, tickOf, type Place } from './pictures.js';
import { isPlea, Scripts } from './scripts.js';
import { isStyledHidden, scriptOf, Styles } from './styles.js';

const NOT_TEXT = names('script style template datalist title rp noembed noframes link meta');
const PROTOCOLS = names('http: https: ftp: mailto:');
const BY_ROLE = new Map(
  Object.entries({
    table: 'table',
    grid: 'table',
    row: 'tr',
    cell: 'td',
    gridcell: 'td',
    columnheader: 'th',
    rowheader: 'th',
    listitem: 'li',
    deletion: 'del',
    superscript: 'sup',
    subscript: 'sub',
  }),
);
/** A number in such an element is not part of the number before it. */
const OWN_NUMBER = /cent|decimal|fraction|sup|note|ref|count|badge|unit/i;
const OWN_LINE = /display:(block|flex|grid|table|list-item)/;
const SPACES_CHILDREN = /display:(inline-)?(flex|grid)/;
const SPACING_CLASS = /(^| )(d-)?(flex|grid)( |$)/;
/** Hidden only until the reader clicks. */
const PANEL = /(^|[\W_])tab|collaps|accordion|panel|answer|spoiler|slide|expand|toggle|more\b/i;
const FOR_SCREEN_READERS = /\b(sr-only|visually-?hidden|offscreen)\b/;
const MAX_SCRIPT_PARTS = 20;
const SLASH = /^\s*[/⁄∕]\s*$/;

/** An element of the reader's own, whose text describes a picture and is not the page's prose. */
export const PICTURE = '#picture';

export interface Tidied {
  body: Element;
  hasPrograms: boolean;
  asksForScripts: boolean;
}

/** `isRendered` says that a browser has run the page's scripts. */
export function tidy(root: Element, url: string | undefined, isRendered = false): Tidied {
  const tidier = new Tidier(root, url, isRendered);
  const body = bodyOf(root);
  tidier.rewriteChildren(body, 'text');
  const hasPrograms = tidier.scripts.hasPrograms && !isRendered;
  return { body, hasPrograms, asksForScripts: tidier.asksForScripts };
}

export function isPanel(element: Element): boolean {
  return element.get('role') === 'tabpanel' || element.get('hidden') === 'until-found';
}

class Tidier {
  readonly scripts: Scripts;
  asksForScripts = false;
  private readonly styles: Styles;
  private readonly base: string | undefined;
  /** The names of the tabs, by their own ids and by those of their panels. */
  private readonly tabs = new Map<string, string>();
  private readonly unlinkedTabs: string[] = [];

  constructor(
    root: Element,
    private readonly url: string | undefined,
    private readonly isRendered: boolean,
  ) {
    const found = root.findAll(
      ({ name }) => name === 'script' || name === 'style' || name === 'base',
    );
    this.scripts = new Scripts(found.filter(named('script')));
    this.styles = new Styles(found.filter(named('style')).map(({ rawText }) => rawText));
    this.base = URL.parse(found.find(named('base'))?.get('href') ?? '', url)?.href ?? url;
  }

  rewriteChildren(parent: Element, place: Place): void {
    const { style, label } = parent;
    const isSpaced = SPACES_CHILDREN.test(style) || SPACING_CLASS.test(label);
    const children: Node[] = [];
    for (const child of parent.children) {
      const node = typeof child === 'string' ? child : this.rewrite(child, place);
      if (node === '') continue;
      const isApart = typeof child !== 'string' && (node !== child || OWN_NUMBER.test(child.label));
      const isBoxed = isWideBox(child) || isWideBox(children.at(-1));
      if (isSpaced || ((isApart || isBoxed) && joinsDigits(children.at(-1), node))) {
        children.push(' ');
      }
      append(children, node);
    }
    parent.children = children;
  }

  private rewrite(element: Element, place: Place): Node {
    const role = element.get('role');
    element.style = this.styles.of(element);
    element.isHidden = element.has('hidden') || isStyledHidden(element);

    const formula = formulaOf(element, this.scripts.hasTex);
    if (formula !== undefined) return formula;
    if (!this.isRendered && this.scripts.wouldFill(element)) element.isUnfilled = true;
    if (this.isDropped(element)) return '';
    if (element.name === 'script') return Object.assign(element, { name: 'span', children: [] });

    const field = fieldToText(element);
    if (field !== undefined) {
      return Object.assign(element, { children: field ? [` ${field} `] : [] });
    }
    const picture = element.isUnfilled ? undefined : pictureToText(element, place, this.resolve);
    if (picture !== undefined) {
      return picture && Object.assign(element, { name: PICTURE, children: [picture] });
    }

    if (role && !element.name.startsWith('t')) element.name = BY_ROLE.get(role) ?? element.name;
    if (element.name === 'a') this.resolveLink(element);
    if (role === 'tab') this.noteTab(element);
    const isCell = element.name === 'td' || element.name === 'th';
    const isControl = element.name === 'button' || (element.name === 'a' && element.has('href'));
    const inside = isCell ? placeIn(element) : isControl && place !== 'cell' ? 'control' : place;
    this.rewriteChildren(element, inside);

    if (isCell && inside === 'cell' && !element.text) element.set('sign', emptyCellToText(element));
    if (element.name === 'a' && !element.text) element.children.push(emptyLinkToText(element));
    if (element.name === 'li' && element.style) element.children.unshift(`${tickOf(element)} `);
    if (role === 'tabpanel') this.namePanel(element);
    if (role && element.has('aria-checked')) {
      element.children.unshift(` ${tickBox(element.get('aria-checked') === 'true')} `);
    }
    if (element.isHidden && (isPanel(element) || PANEL.test(element.label))) {
      element.isHidden = !BLOCKS.has(element.name) && !/more/i.test(element.label);
      if (!element.isHidden) element.set('hidden', 'until-found');
    }
    if (FOR_SCREEN_READERS.test(element.label) && /\w/.test(element.rawText)) {
      element.children = [' ', ...element.children, ' '];
    }
    if (element.name === 'font' || element.style) applyFont(element);
    if (element.style) applyStyle(element);
    return element;
  }

  private isDropped(element: Element): boolean {
    const { name } = element;
    if (name === 'noscript') {
      if (this.isRendered) return true;
      if (isPlea(element)) return (this.asksForScripts = true);
      // Without text, it holds a tracker or the copy of an image that loads late.
      return !element.text || element.find(named('iframe')) !== undefined;
    }
    if (NOT_TEXT.has(name)) return !element.isUnfilled && !element.has('shadowrootmode');
    // Sortable tables hide a sort key beside each value.
    const isKey = name === 'span' && (element.isHidden || /\bsortkey\b/.test(element.label));
    return isKey && (element.parent?.name === 'td' || element.parent?.name === 'th');
  }

  private readonly resolve = (address: string | undefined): string | undefined => {
    if (this.base === undefined && address && /^[^#:][^:]*$/.test(address)) return address;
    const target = address ? URL.parse(address, this.base) : null;
    return target && PROTOCOLS.has(target.protocol) ? target.href : undefined;
  };

  /** A link that leads nowhere else gets "#". It still counts when the main text is chosen. */
  private resolveLink(link: Element): void {
    const address = link.get('href');
    if (address === undefined) return;
    const target = this.resolve(address);
    const staysOnPage = this.url !== undefined && target?.startsWith(`${this.url}#`);
    link.set('href', !target || staysOnPage ? '#' : target);
  }

  private noteTab(tab: Element): void {
    const ids = [tab.get('id'), tab.get('aria-controls')].filter((id) => id !== undefined);
    for (const id of ids) this.tabs.set(id, tab.text);
    if (ids.length === 0) this.unlinkedTabs.push(tab.text);
    tab.children = [' ', ...tab.children, ' '];
  }

  private namePanel(panel: Element): void {
    const name =
      this.tabs.get(panel.get('id') ?? '') ??
      this.tabs.get(panel.get('aria-labelledby') ?? '') ??
      panel.get('aria-label') ??
      this.unlinkedTabs.shift();
    if (name) panel.children.unshift(wrap('p', panel, [`[Tab: ${name}]`]));
  }
}

/** Exports lay out tab stops and columns as boxes of a set width. */
function isWideBox(node: Node | undefined): boolean {
  return (
    typeof node === 'object' &&
    node.style.includes('display:inline-block') &&
    /;(min-)?width:/.test(node.style) &&
    node.rawText.length > 1
  );
}

function joinsDigits(before: Node | undefined, after: Node): boolean {
  const edge = (node: Node | undefined, end: 0 | -1): string => {
    if (typeof node !== 'object') return node?.at(end) ?? '';
    return /^(su[pb]|del)$/.test(node.name) ? '' : edge(node.children.at(end), end);
  };
  return /^\d\d$/.test(edge(before, -1) + edge(after, 0));
}

function placeIn(cell: Element): Place {
  const hasText = (node: Node): boolean =>
    typeof node === 'string'
      ? node.trim() !== ''
      : node.name !== 'svg' && !/material-/.test(node.label) && node.children.some(hasText);
  return hasText(cell) ? 'text' : 'cell';
}

function wrap(name: string, parent: Element, children: Node[]): Element {
  const wrapper = new Element(name, parent);
  wrapper.children = children;
  for (const child of wrapper.elements) child.parent = wrapper;
  return wrapper;
}

/** Old pages and Word's exports write μ as an m in the font Symbol. */
function applyFont(element: Element): void {
  const family = element.get('face') ?? /font-family:["']?([\w-]+)/.exec(element.style)?.[1];
  const font = family?.split(',')[0];
  if (!isSymbolFont(font)) return;
  for (const part of [element, ...element.findAll(() => true)]) {
    part.children = part.children.map((node) =>
      typeof node === 'string' ? inFont(node, font) : node,
    );
  }
}

function applyStyle(element: Element): void {
  if (element.name === 'span' && OWN_LINE.test(element.style)) element.name = 'div';
  const script =
    BLOCKS.has(element.name) || /^su[pb]$/.test(element.name) ? undefined : scriptOf(element);
  const isStruck = element.style.includes('line-through') && !named('del', 's', 'strike')(element);
  for (const name of [script, isStruck && 'del']) {
    if (!name) continue;
    if (element.name === 'span') element.name = name;
    else markText(element, name);
  }
}

/** A table's rows and a list's items must stay its children, so the mark goes inside them. */
function markText(element: Element, mark: string): void {
  if (/^(table|tbody|tr|ul|ol)$/.test(element.name)) {
    for (const child of element.elements) markText(child, mark);
  } else {
    element.children = [wrap(mark, element, element.children)];
  }
}

/** Joins what only makes sense together: a power that an editor split, or a typed fraction. */
function append(nodes: Node[], node: Node): void {
  const last = nodes.at(-1);
  const is = (part: Node | undefined, name: string): part is Element =>
    typeof part === 'object' &&
    part.name === name &&
    part.children.length < MAX_SCRIPT_PARTS &&
    !part.find(named('a'));

  if (typeof node === 'string') {
    const bottom = typeof last === 'object' ? /^⁄(\d+)/.exec(node) : null;
    if (bottom && is(last, 'sup')) {
      nodes.splice(
        -1,
        1,
        ` ${fraction(last.text, bottom[1] ?? '')}${node.slice(bottom[0].length)}`,
      );
      return;
    }
  } else if (node.name === 'sup' || node.name === 'sub') {
    const top = nodes.at(-2);
    const isSlash = (part: Node = ''): boolean =>
      SLASH.test(typeof part === 'string' ? part : part.rawText);
    if (node.name === 'sub' && is(top, 'sup') && isSlash(last)) {
      nodes.splice(-2, 2, ` ${fraction(top.text, node.text)}`);
      return;
    }
    if (is(last, node.name) && !node.find(named('a'))) {
      for (const child of node.children) last.children.push(child);
      return;
    }
  }
  nodes.push(node);
}
