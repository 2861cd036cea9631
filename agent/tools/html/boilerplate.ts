// Tells a page's furniture from its content, by the elements' names and by what they hold.
import { HEADINGS, named, names, type Element } from './dom.js';
import { isDataTable } from './table.js';

// A wrapper may have a name such as "sidebar-layout", so nothing with this much of the prose counts.
const MAX_PROSE_SHARE = 0.55;
const MAX_STATEMENT_LINK_SHARE = 0.3;
const MAX_STATEMENT_LINKS = 2;
const MAX_TEASER_CHARS = 600;
const MAX_CALENDAR_CHARS = 150;
const MAX_FORM_CHARS = 600;
const MAX_PAGE_LINK_CHARS = 16;
const MAX_PAGER_CHARS = 400;
const NEXT_PAGE = /^(next( page)?|more results|下一页)\W*$/i;
const CUT_SHORT = /(…|\.\.\.)\]?$/;
/** A figure or a sentence, and not a widget's caption or counter. */
const STATEMENT = /\d[.,:]\d|\d ?%|\d{3}|: ?\p{Sc}?\d|\p{Sc}\d|[\p{L}\d)][.。]( |$)/u;
/** Such names tell of a post's topic or the page's state, and not of the element's job. */
const DESCRIPTIVE_NAME = /(^| )(tag|category|has|is|with|no(?!-?print))[-_]\S*/g;
/** Inside these, a name describes a word or a value. */
const TEXT = names('p pre code h1 h2 h3 h4 h5 h6 blockquote');

/** `side` is furniture unless it states something in the midst of the content. */
export type Kind = 'widget' | 'comments' | 'side';

const words = (list: string): RegExp => new RegExp(`\\b(${list.replace(/\s*\n\s*/g, '|')})\\b`);

/** Words that the web's common themes and plug-ins use in class names. */
const BY_NAME: [RegExp, Kind][] = [
  [
    words('comments?|commentlist|kommentare?|commentaires?|comentarios?|disqus|respond|replies'),
    'comments',
  ],
  [
    words(`breadcrumbs?|navbar|navbox|sharing|sharedaddy|addtoany|shariff|newsletter|signup|cta
      social (links|icons|buttons|media|bar)|cookie (banner|notice|bar|consent|law)|gdpr
      consent banner|relatedposts|most (read|popular)|read next|skip links?|printfooter
      author (bio|box|info|description)|about (the )?author
      (post|entry|article) (meta|tags|categories)|tag (list|cloud)|tagcloud
      screen reader text|edit ?section|headerlink`),
    'widget',
  ],
  [
    words(`nav|navigation|menu|pagination|pager|toolbar|footer|foot|copyright|masthead|banner|sidebar
      share|social|subscribe|related|recommended|trending|read more|widget|calendar|datepicker|tags|modal|popup|cookies?
      ads?|advert|advertisement|promo|sponsor|sponsored|noprint|no print|outbrain|taboola`),
    'side',
  ],
];
const BY_ROLE = new Map<string | undefined, Kind>([
  ...['nav', 'navigation', 'search', 'menu', 'menubar', 'banner', 'contentinfo', 'alertdialog'].map(
    (name): [string, Kind] => [name, 'widget'],
  ),
  ...['footer', 'aside', 'complementary', 'dialog'].map((name): [string, Kind] => [name, 'side']),
]);

/** Expects a measured page. */
export function findFurniture(body: Element): Map<Element, Kind> {
  const furniture = new Map<Element, Kind>();
  const kinds = new Map<string, Kind | undefined>();
  const kindByName = ({ label }: Element): Kind | undefined => {
    if (!kinds.has(label)) {
      const text = nameWords(label);
      kinds.set(label, BY_NAME.find(([pattern]) => pattern.test(text))?.[1]);
    }
    return kinds.get(label);
  };
  const wrappers = new Set<Element>();
  for (const content of body.findAll(isMarkedAsContent)) {
    content.closest((element) => wrappers.has(element) || !wrappers.add(element));
  }

  const visit = (parent: Element): void => {
    for (const element of parent.children) {
      if (typeof element === 'string') continue;
      const byRole = BY_ROLE.get(element.get('role')) ?? BY_ROLE.get(element.name);
      const byName = kindByName(element);
      const kind =
        (byName === 'side' ? byRole : undefined) ?? byName ?? byRole ?? kindByShape(element);
      const isWrapper =
        wrappers.has(element) ||
        (!byRole && kind !== 'comments' && element.proseChars > body.proseChars * MAX_PROSE_SHARE);
      const isTable = element.name === 'table' && isDataTable(element);
      if (kind && !isWrapper && !isNamedForItsText(element, kind)) furniture.set(element, kind);
      if (HEADINGS.has(element.name)) element.removeAll((part) => kindByName(part) === 'widget');
      if (!TEXT.has(element.name) && !isTable) visit(element);
    }
  };
  visit(body);
  return furniture;
}

function isMarkedAsContent(element: Element): boolean {
  return element.name === 'h1' || isMain(element) || element.get('itemprop') === 'articleBody';
}

export function isMain(element: Element): boolean {
  return element.name === 'main' || element.get('role') === 'main';
}

function nameWords(label: string): string {
  return label
    .replace(DESCRIPTIVE_NAME, '')
    .replace(/\s+/g, ',')
    .replace(/(?<=[a-z])(?=[A-Z])|[-_]+/g, ' ')
    .toLowerCase();
}

function kindByShape(element: Element): Kind | undefined {
  if (element.name === 'form') {
    const asksVisitor = (field: Element): boolean =>
      /^(e?mail|password|search|s|q)$/i.test(
        field.get('type') === 'text' ? (field.get('name') ?? '') : (field.get('type') ?? ''),
      ) && !field.get('value');
    return element.chars <= MAX_FORM_CHARS && element.find(asksVisitor) ? 'widget' : undefined;
  }
  return element.linkChars > 0 && element.chars <= MAX_TEASER_CHARS && isTeaser(element)
    ? 'widget'
    : undefined;
}

/** A teaser is a heading that links to another page, over a text that breaks off. */
function isTeaser(box: Element): boolean {
  const isLinked = (child: Element): boolean => HEADINGS.has(child.name) && child.linkShare === 1;
  return (
    box.elements.some(isLinked) &&
    box.find(({ name, text }) => name === 'p' && CUT_SHORT.test(text)) !== undefined
  );
}

/** An id that is made from a heading, such as "related-work", says nothing of the element's job. */
function isNamedForItsText(element: Element, kind: Kind): boolean {
  const id = element.get('id');
  const first = HEADINGS.has(element.name) ? element : element.elements[0];
  if (!id || kind === 'comments' || !first || !HEADINGS.has(first.name)) return false;
  const letters = (text: string): string => text.replace(/[\W\d_]/g, '').toLowerCase();
  return letters(id) === letters(first.text);
}

/** Names such as "table-footer" and "market-share" are content's too. */
export function statesSomething(element: Element, kind: Kind): boolean {
  if (kind === 'widget') return false;
  if (kind === 'side' && holdsData(element)) return true;
  if (element.linkShare > MAX_STATEMENT_LINK_SHARE || element.find(named('form'))) return false;
  const links = element.findAll((part) => part.name === 'a' && part.get('href') !== '#');
  const isPlain =
    kind === 'side'
      ? links.length <= MAX_STATEMENT_LINKS
      : links.length === 0 && !element.find(named('li', 'article', 'time', 'div'));
  if (!isPlain) return false;
  const isWidgetPart = (part: Element): boolean =>
    part.name === 'a' || part.name === 'button' || HEADINGS.has(part.name);
  const isNote = /foot/.test(`${element.name} ${element.label}`) && !element.find(isWidgetPart);
  return isNote || STATEMENT.test(element.text);
}

function holdsData(element: Element): boolean {
  const isData = (part: Element): boolean =>
    part.name === 'pre' ||
    /\b(foot|end)notes?\b/.test(`${part.label} ${part.get('role')}`) ||
    (part.name === 'table' &&
      (part.linkShare < 1 / 2 || !/nav|menu/i.test(element.label)) &&
      !isCalendar(part) &&
      isDataTable(part));
  return isData(element) || element.find(isData) !== undefined;
}

/** A month of bare day numbers. */
export function isCalendar(table: Element): boolean {
  return (
    table.chars < MAX_CALENDAR_CHARS && /2021222324252627/.test(table.rawText.replace(/\s/g, ''))
  );
}

/** Links to the further pages of one text or list, without which the rest is out of reach. */
export function isPager(element: Element): boolean {
  if (element.linkChars === 0) return false;
  if (element.name === 'a') {
    if (element.chars > MAX_PAGE_LINK_CHARS || element.get('href') === '#') return false;
    return element.get('rel') === 'next' || NEXT_PAGE.test(element.text);
  }
  if (element.chars > MAX_PAGER_CHARS) return false;
  const isNamed = /pagina|pager|paging/i.test(`${element.label} ${element.get('aria-label')}`);
  if (!isNamed && element.name !== 'nav') return false;
  const links = element.findAll(named('a'));
  if (links.some(({ chars }) => chars > MAX_PAGE_LINK_CHARS)) return false;
  return isNamed || links.some(({ text }) => /^\d{1,3}$/.test(text));
}
