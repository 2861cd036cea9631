import { linkShare, OUTWARD_LINK, textOf, type Element } from './dom.js';
import { isDataTable } from './table.js';

// A wrapper may have a name such as "has-sidebar", so nothing with this much of the prose goes.
const MAX_PROSE_SHARE = 0.4;
const MAX_HEADING_EXTRA_CHARS = 20;
const MAX_VALUES_LINK_SHARE = 0.5;
const MAX_TEASER_CHARS = 600;
const CUT_SHORT = /(…|\.\.\.)\]?$/;
const HEADINGS = 'h1, h2, h3, h4, h5, h6';

const CONTENT = 'h1, main, [itemprop="articleBody"]';
const LANDMARKS = [
  'nav, footer, dialog',
  '[role="navigation"], [role="contentinfo"], [role="search"], [role="banner"]',
].join();

/** Words that the web's common themes and plug-ins use in class names. */
const BOILERPLATE_NAME = new RegExp(
  `\\b(${[
    'breadcrumbs?|navbar|navigation|pagination|toolbar|footer|copyright',
    'share|sharing|sharedaddy|addtoany|social (links|icons|buttons|media|bar)',
    'newsletter|subscribe|signup|cta',
    'cookie (banner|notice|bar|consent|law)|consent banner|modal|popup',
    'related|relatedposts|recommended|trending|most (read|popular)|read (more|next)',
    'comments|comment (list|form|respond|area)|commentlist',
    'author (bio|box|info|description)|about (the )?author',
    '(post|entry|article) (meta|tags|categories)|tag (list|cloud)|tagcloud',
    'ads?|advert|advertisement|promo',
    'noprint|no print|screen reader text|edit ?section|headerlink',
  ].join('|')})\\b`,
);
/** Also the names of content, such as "market-share" and "related-species". */
const NAMESAKES = '[class*="share"], [id*="share"], [class*="related"], [id*="related"]';
const CONTROLS = 'a, button, form';
/** A figure or a sentence, and not a widget's caption or counter. */
const STATEMENT = /\d[.,]\d|\d ?%|: ?\p{Sc}?\d|\p{L}[.。]$/u;
/** Such names tell of a post's topic or the page's state, and not of the element's job. */
const DESCRIPTIVE_NAME = /^(tag|category|has|is|with|no(?!-?print))[-_]/;

/** Removes the page's furniture, and the accidents of markup that make content look like it. */
export function removeBoilerplate(body: Element): void {
  for (const heading of body.querySelectorAll(HEADINGS)) freeHeading(heading);
  for (const element of body.querySelectorAll(NAMESAKES)) freeNamesake(element);
  const maxProse = proseLength(body) * MAX_PROSE_SHARE;

  // Look-alikes are weighed together: on an index page, the teasers are the content.
  for (const group of [...furnitureByName(body), teasers(body)]) {
    const prose = group.reduce((total, element) => total + proseLength(element), 0);
    if (prose <= maxProse) for (const element of group) element.remove();
  }
}

function furnitureByName(body: Element): Element[][] {
  const groups = new Map<string, Element[]>();
  const visit = (parent: Element): void => {
    for (const element of parent.children) {
      if (isFurniture(element)) {
        const name = `${element.nodeName} ${nameWords(element)}`;
        const group = groups.get(name) ?? [];
        group.push(element);
        groups.set(name, group);
      }
      // Inside these, a name describes a word or a value.
      if (!element.matches('p, pre, code') && !holdsValues(element)) visit(element);
    }
  };
  visit(body);
  return [...groups.values()];
}

function holdsValues(element: Element): boolean {
  if (element.nodeName !== 'TABLE') return false;
  return element.querySelector('th') !== null || (isDataTable(element) && !isMenu(element));
}

function isMenu(element: Element): boolean {
  return linkShare(element) > MAX_VALUES_LINK_SHARE;
}

/** Readability goes by these names too, so they are taken off what is plainly no widget. */
function freeNamesake(element: Element): void {
  if (element.querySelector(CONTROLS) || element.closest(CONTROLS)) return;
  if (!STATEMENT.test(textOf(element))) return;
  element.removeAttribute('class');
  element.removeAttribute('id');
}

function isFurniture(element: Element): boolean {
  if (element.matches(LANDMARKS)) {
    return element.parentElement?.nodeName !== 'BLOCKQUOTE' && !element.querySelector(CONTENT);
  }
  if (element.nodeName === 'TABLE' || !BOILERPLATE_NAME.test(nameWords(element))) return false;
  // "share" and "subscribe" also name tables of figures and entries in a manual.
  return !element.querySelector(`${CONTENT}, th, pre`);
}

/** A teaser is a heading that links to another page, over a text that breaks off. */
function teasers(body: Element): Element[] {
  const boxes = new Set<Element>();
  for (const heading of body.querySelectorAll('h2, h3, h4, h5')) {
    const link = heading.querySelector(OUTWARD_LINK);
    if (link && textOf(link) === textOf(heading)) boxes.add(heading.parentElement ?? heading);
  }
  return [...boxes].filter(
    (box) =>
      textOf(box).length <= MAX_TEASER_CHARS &&
      box.querySelectorAll('p').some((paragraph) => CUT_SHORT.test(textOf(paragraph))),
  );
}

function nameWords(element: Element): string {
  const names = `${element.getAttribute('class') ?? ''} ${element.getAttribute('id') ?? ''}`;
  return names
    .split(/\s+/)
    .filter((name) => !DESCRIPTIVE_NAME.test(name))
    .map((name) => name.replace(/(?<=[a-z])(?=[A-Z])|[-_]+/g, ' ').toLowerCase())
    .join(',');
}

function proseLength(element: Element): number {
  return textOf(element).length * (1 - linkShare(element));
}

/** An id made from a heading, such as "related-work", says nothing of the element's job. */
function freeHeading(heading: Element): void {
  const letters = (text: string | null): string => (text ?? '').replace(/[\W\d_]/g, '');
  const title = textOf(heading);
  const wrapper = heading.parentElement;
  for (const element of [heading, ...heading.querySelectorAll('[id]')]) {
    element.removeAttribute('id');
  }
  if (wrapper?.firstElementChild !== heading) return;

  const isSlug = letters(wrapper.getAttribute('id')).toLowerCase() === letters(title).toLowerCase();
  if (isSlug && !/^\W*comments\W*$/i.test(title)) wrapper.removeAttribute('id');
  // A heading that is wrapped with an edit link or a permalink looks like a small menu.
  if (wrapper.nodeName !== 'DIV' || wrapper.children.length !== 2) return;
  const extraChars = textOf(wrapper).length - title.length;
  const hasLink = heading.nextElementSibling?.matches('a, span:has(a)');
  if (hasLink && extraChars <= MAX_HEADING_EXTRA_CHARS) wrapper.replaceWith(heading);
}
