import { linkShare, textOf, type Element } from './dom.js';

// A wrapper may have a name such as "has-sidebar", so nothing with this much of the prose goes.
const MAX_PROSE_SHARE = 0.4;
const MAX_HEADING_EXTRA_CHARS = 20;
const HEADINGS = 'h1, h2, h3, h4, h5, h6';

const LANDMARKS = [
  'nav, footer, dialog',
  '[role="navigation"], [role="contentinfo"], [role="search"], [role="banner"]',
].join();

/** Words that the web's common themes and plug-ins use in class names. */
const BOILERPLATE_NAME = new RegExp(
  `\\b(${[
    'breadcrumbs?|navbar|navigation|pagination|toolbar|footer|copyright',
    'share|sharing|sharedaddy|addtoany|social (links|icons|buttons|media|bar)',
    'newsletter|subscribe|subscription|signup|cta|paywall',
    'cookie (banner|notice|bar|consent|law)|consent banner|modal|popup',
    'related|relatedposts|recommended|trending|most (read|popular)|read (more|next)',
    'comments|comment (list|form|respond|area)|commentlist',
    'author (bio|box|info|description)|about (the )?author',
    '(post|entry|article) (meta|tags|categories)|tag (list|cloud)|tagcloud',
    'ads?|advert|advertisement|promo',
    'noprint|no print|screen reader text',
  ].join('|')})\\b`,
);
/** Such names tell of a post's topic or the page's state, and not of the element's job. */
const DESCRIPTIVE_NAME = /^(tag|category|has|is|with|no(?!-?print))[-_]/;

/** Removes the page's furniture, and the accidents of markup that make content look like it. */
export function removeBoilerplate(body: Element): void {
  for (const heading of body.querySelectorAll(HEADINGS)) freeHeading(heading);
  const maxProse = proseLength(body) * MAX_PROSE_SHARE;

  const visit = (parent: Element): void => {
    for (const element of parent.children) {
      if (isFurniture(element) && proseLength(element) <= maxProse) element.remove();
      // Inside these, a name describes a word or a value.
      else if (!element.matches('p, pre, code, table:has(th)')) visit(element);
    }
  };
  visit(body);
}

function isFurniture(element: Element): boolean {
  const suspect = element.matches(LANDMARKS) || BOILERPLATE_NAME.test(nameWords(element));
  if (!suspect || element.matches('table, blockquote > footer')) return false;
  return !element.querySelector('h1, main, th, [itemprop="articleBody"]');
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
  const extraChars = textOf(wrapper).length - title.length;
  const hasLink = heading.nextElementSibling?.matches('a, span:has(a)');
  if (wrapper.nodeName === 'DIV' && hasLink && extraChars <= MAX_HEADING_EXTRA_CHARS) {
    wrapper.replaceWith(heading);
  }
}
