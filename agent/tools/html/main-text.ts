// Cuts a page down to its main content. The further a block is from the core of the prose, the
// more it must look like content to stay.
import {
  findFurniture,
  isCalendar,
  isMain,
  isPager,
  statesSomething,
  type Kind,
} from './boilerplate.js';
import { findCore, isWithin } from './core.js';
import { HEADINGS, named, names, type Element, type Node } from './dom.js';
import { isDataTable } from './table.js';
import { isPanel, PICTURE } from './tidy.js';

/** With less prose than this at its core, a page is a list, a form or a notice, and stays whole. */
const MIN_CORE_CHARS = 250;
const MAX_SMALL_PAGE_CHARS = 1_500;
const MIN_PROSE_CHARS = 80;
// More than a caption, a disclaimer or a note on the author comes to.
const MIN_PASSAGE_CHARS = 700;
const MAX_PROSE_LINK_SHARE = 0.3;
const MAX_DATA_LINK_SHARE = 0.5;
const MAX_NAME_CHARS = 30;
const MIN_MENU_LINKS = 3;
const SUMMARY_START_CHARS = 40;
const MIN_NOTED_CHARS = 16;
/** These stay or go whole. */
const UNITS = names('p ul ol dl pre blockquote figure details fieldset h1 h2 h3 h4 h5 h6');
const DOWNLOAD = /\.(pdf|csv|tsv|xlsx?|ods|docx?|pptx?|zip|json|txt)(\?|$)/i;

/** `near` is the rest of the article, and `far` the rest of the page. */
type Zone = 'core' | 'near' | 'far';

/** Returns the kinds of text that it left out. `summaries` are the page's own descriptions. */
export function keepMainText(body: Element, summaries: string[]): string[] {
  body.measure();
  const cutter = new Cutter(body, summaries);
  cutter.cut(body, cutter.zoneOf(body, 'far'));
  return [...cutter.lostChars]
    .filter(([, chars]) => chars >= MIN_NOTED_CHARS)
    .map(([kind]) => kind);
}

class Cutter {
  readonly lostChars = new Map<string, number>();
  private readonly furniture: Map<Element, Kind>;
  private readonly core: Element;
  private readonly article: Element;
  private readonly ancestors = new Set<Element>();
  private readonly leads: string[];
  private readonly isListing: boolean;
  /** The page itself says where its article ends. */
  private readonly isMarked: boolean;

  constructor(body: Element, summaries: string[]) {
    this.furniture = findFurniture(body);
    const found = findCore(body, this.furniture);
    const main = body.find(isMain);
    const isWeak = !found || found.proseChars < MIN_CORE_CHARS;
    const isSmall = body.chars <= MAX_SMALL_PAGE_CHARS;
    this.isListing = isWeak || isSmall;
    const holdsCore = main && main.chars > 0 && (!found || isSmall || isWithin(found, main));
    this.core = isWeak || isSmall ? (holdsCore ? main : body) : found;
    this.article = isSmall ? body : articleAround(this.core, body);
    this.isMarked = isSmall || this.article.name === 'article' || isMain(this.article);
    this.core.closest((element) => !this.ancestors.add(element));
    if (found && !isSmall) found.closest((element) => !this.furniture.delete(element) && false);
    this.leads = summaries
      .map((summary) => summary.slice(0, SUMMARY_START_CHARS))
      .filter((start) => start.length === SUMMARY_START_CHARS);
    this.keepLookAlikes();
  }

  /** Look-alikes are weighed together: on an index page, the teasers are the content. */
  private keepLookAlikes(): void {
    const groups = new Map<string, Element[]>();
    for (const [element, kind] of this.furniture) {
      if (kind === 'comments' || !isWithin(element, this.core)) continue;
      const key = `${element.name} ${element.get('class')}`;
      const group = groups.get(key) ?? [];
      group.push(element);
      groups.set(key, group);
    }
    for (const group of groups.values()) {
      const prose = group.reduce((total, element) => total + element.proseChars, 0);
      if (group.length < 2 || prose * 2 <= this.core.proseChars) continue;
      for (const element of group) this.furniture.delete(element);
    }
  }

  zoneOf(element: Element, outer: Zone): Zone {
    if (outer === 'core' || element === this.core || this.isLikeCore(element)) return 'core';
    if (
      isPanel(element) &&
      (outer === 'near' || element.get('role') === 'tabpanel') &&
      element.linkShare <= MAX_DATA_LINK_SHARE
    ) {
      return 'core';
    }
    return element === this.article ? 'near' : outer;
  }

  /** Advertisements split a text into containers that are built alike. */
  private isLikeCore(element: Element): boolean {
    if (!this.core.get('class') || element.linkShare > MAX_PROSE_LINK_SHARE) return false;
    let [a, b]: (Element | undefined)[] = [element, this.core];
    for (; a && b && a !== b; a = a.parent, b = b.parent) {
      if (a.name !== b.name || a.get('class') !== b.get('class') || a.name === 'article') {
        return false;
      }
    }
    return a === b;
  }

  /** Tells whether any content stays. */
  cut(parent: Element, zone: Zone): boolean {
    const kept: Node[] = [];
    let heading: Element | undefined;
    let keepsContent = false;
    let followsData = false;
    const looseChars = zone === 'core' ? 0 : looseProse(parent);
    const keepsLoose =
      zone === 'core' || looseChars >= (zone === 'near' ? MIN_PROSE_CHARS : MIN_PASSAGE_CHARS);

    for (const child of parent.children) {
      if (typeof child === 'string' || (zone !== 'core' && !child.holdsBlocks)) {
        const stays =
          keepsLoose ||
          (typeof child !== 'string' &&
            (isWanted(child) || (zone === 'near' && this.isMarked && child.name === PICTURE)));
        kept.push(stays ? child : ' ');
        keepsContent ||= stays;
      } else if (zone !== 'core' && isHeading(child) && !this.furniture.has(child)) {
        heading = child;
        if (child.name === 'h1' && zone === 'near') kept.push(child);
      } else if (
        this.stays(
          child,
          zone,
          followsData || (zone === 'near' && this.isMarked && isSubheading(heading)),
        )
      ) {
        if (heading && kept.at(-1) !== heading && !(heading.name === 'h1' && zone === 'near')) {
          kept.push(heading);
        }
        heading = undefined;
        kept.push(child);
        keepsContent = true;
        followsData =
          zone !== 'core' &&
          !this.ancestors.has(child) &&
          Boolean(isTable(child) || child.find(isTable));
      } else if (child.chars > 0) {
        kept.push(' ');
        heading = undefined;
        followsData = false;
      }
    }
    if (!keepsLoose) this.lose('other text', looseChars);
    parent.children = kept;
    return keepsContent || parent.isUnfilled;
  }

  /** `isIntroduced` says that it follows a table, as a note does, or a heading of the article. */
  private stays(element: Element, outer: Zone, isIntroduced: boolean): boolean {
    const zone = this.zoneOf(element, outer);
    if (this.ancestors.has(element)) return this.cut(element, zone) || true;
    if (isPager(element)) return true;

    const kind = this.furniture.get(element);
    if (kind) {
      const isAmidContent =
        (zone !== 'far' || isIntroduced) &&
        (element.parent?.name !== 'body' || !isPageFurniture(element));
      if (isAmidContent && statesSomething(element, kind)) return true;
      const pager = kind === 'comments' ? undefined : element.find(isPager);
      element.children = pager ? [pager] : [];
      this.lose(nameOf(element, kind), element.proseChars);
      return pager !== undefined;
    }
    if (zone === 'core') {
      if (!this.isListing && isMenu(element)) return this.lose('links', element.chars);
      if (element.name !== 'pre' && !isTable(element)) this.cut(element, zone);
      return true;
    }
    if (element.isHidden && !isPanel(element)) return this.lose('hidden text', element.proseChars);
    if (element.isUnfilled) {
      return zone === 'near' || element.closest(isMain) !== undefined || element.name === 'table';
    }
    if (
      isIntroduced &&
      element.chars > 0 &&
      element.linkShare <= MAX_DATA_LINK_SHARE &&
      !element.find(({ name }) => name === 'div')
    ) {
      return true;
    }
    if (element.name === 'article' && zone === 'far') {
      return this.lose('other text', element.proseChars);
    }

    const isUnit =
      UNITS.has(element.name) ||
      isTable(element) ||
      !element.elements.some((child) => child.holdsBlocks);
    if (!isUnit) return this.cut(element, zone);
    if (
      this.isContent(element, zone) ||
      (element.linkChars <= MAX_NAME_CHARS && element.find(isPager))
    ) {
      return true;
    }
    if (zone === 'near') this.lose('links', element.linkChars);
    return this.lose('other text', element.proseChars);
  }

  private isContent(block: Element, zone: Zone): boolean {
    const isInMain = zone === 'near' || block.closest(isMain) !== undefined;
    if (isTable(block) && isCalendar(block)) return false;
    if (isTable(block)) {
      return (
        isInMain ||
        (block.linkShare <= MAX_DATA_LINK_SHARE && block.find(named('th')) !== undefined)
      );
    }
    if (isInMain && (named('pre', 'details')(block) || block.find(isWanted))) return true;
    if (block.chars >= SUMMARY_START_CHARS && this.leads.length > 0 && block.linkShare < 1 / 2) {
      const start = block.text.slice(0, SUMMARY_START_CHARS);
      const isLead = this.leads.includes(start) && !this.core.text.includes(start);
      if (isLead) return this.leads.splice(this.leads.indexOf(start), 1).length > 0;
    }
    if (zone === 'near' && this.isMarked && isListOfNames(block)) return block.chars > 0;
    if (block.linkShare > MAX_PROSE_LINK_SHARE) return false;
    if (zone === 'far') return block.proseChars >= MIN_PASSAGE_CHARS;
    if (named('ul', 'ol', 'dl', 'blockquote', 'figure', 'fieldset')(block)) return block.chars > 0;
    return block.chars >= MIN_PROSE_CHARS || /[.。?\]]$|\d/.test(block.text);
  }

  private lose(kind: string, chars: number): false {
    this.lostChars.set(kind, (this.lostChars.get(kind) ?? 0) + chars);
    return false;
  }
}

/** The core's `article`, or else what holds both it and its headline. */
function articleAround(core: Element, body: Element): Element {
  const marked = core.closest((element) => element.name === 'article' || isMain(element));
  if (marked) return marked;
  const headed = core.closest((element) => element.find(named('h1')));
  const isTight = headed && headed !== body && headed.chars < core.chars * 2;
  return isTight ? headed : core.parent && core !== body ? core.parent : core;
}

function isTable(element: Element): boolean {
  return element.name === 'table' && isDataTable(element);
}

/** A heading, perhaps wrapped with its permalink. */
function isHeading(element: Element): boolean {
  if (HEADINGS.has(element.name)) return true;
  const [first] = element.elements;
  return (
    first !== undefined &&
    HEADINGS.has(first.name) &&
    first.chars >= element.proseChars &&
    element.elements.length <= 2 &&
    element.chars < first.chars + 20 &&
    !element.find((part) => part.isUnfilled)
  );
}

function isSubheading(heading: Element | undefined): boolean {
  return heading !== undefined && heading.name !== 'h1';
}

function isWanted(element: Element): boolean {
  return (
    element.isUnfilled ||
    (element.name === 'a' && (isPager(element) || DOWNLOAD.test(element.get('href') ?? '')))
  );
}

function isPageFurniture(element: Element): boolean {
  return element.name === 'footer' && /©|copyright|rights reserved/i.test(element.text);
}

/** Links to other articles are as long as headlines. */
function isListOfNames(list: Element): boolean {
  const count = list.elements.length;
  return named('ul', 'ol', 'dl')(list) === true && list.chars <= count * MAX_NAME_CHARS;
}

/** A box of links that is neither a list nor a table. */
function isMenu(box: Element): boolean {
  if (box.name !== 'div' || box.linkShare <= MAX_DATA_LINK_SHARE) return false;
  if (box.find((part) => named('table', 'li', 'dl', 'pre')(part) || isWanted(part))) return false;
  return box.findAll(named('a')).length >= MIN_MENU_LINKS;
}

function looseProse({ children }: Element): number {
  let chars = 0;
  for (const child of children) {
    if (typeof child === 'string') chars += child.trim().length;
    else if (!child.holdsBlocks) chars += child.proseChars;
  }
  return chars;
}

function nameOf({ name, label }: Element, kind: Kind): string {
  if (kind === 'comments') return 'comments';
  return /foot/i.test(`${name} ${label}`) ? 'a footer' : 'side boxes';
}
