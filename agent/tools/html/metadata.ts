// What a page says about itself: its title, author and dates.
import { named, parseHtml, type Element } from './dom.js';

const MAX_VALUE_CHARS = 120;
const MAX_AUTHORS = 30;
const AUTHOR_KEYS = [
  'citation_author',
  'author',
  'article:author',
  'dc.creator',
  'dcterms.creator',
  'parsely-author',
  'byl',
];
const PUBLISHED_KEYS = [
  'article:published_time',
  'citation_publication_date',
  'citation_date',
  'datepublished',
  'dc.date.issued',
  'dcterms.issued',
  'dcterms.created',
  'dc.date',
  'dcterms.date',
  'date',
  'pubdate',
  'publishdate',
  'publish-date',
];
const UPDATED_KEYS = ['article:modified_time', 'datemodified', 'dcterms.modified', 'last-modified'];
const BYLINE = /(^|[\s_-])(byline|author|authors|author-name)( |$)/i;
const DATELINE = /(^|[\s_-])(published|pubdate|date|dateline|posted-on)( |$)/i;
const UPDATE = /updated|modified|lastmod/i;
const HEADER = /meta|byline|header|dateline/i;
/** Names and dates in these belong to other texts. */
const ELSEWHERE = /comment|related|sidebar|widget|teaser|recommend|card/i;
const WORK_TYPE = /Article|Posting|Report|Review|Recipe|Book|Dataset|Video/;

export interface Metadata {
  title: string;
  summaries: string[];
  /** One line with the author and the dates, as far as the page gives them. */
  credit: string;
  /** Where a `refresh` leads. */
  redirect: string | undefined;
}

type Data = Record<string, unknown>;

/** Call it before `tidy`, which drops the elements that it reads. */
export function readMetadata(root: Element): Metadata {
  const found = root.findAll(
    ({ name }) => name === 'meta' || name === 'script' || name === 'title',
  );
  const values = new Map<string, string[]>();
  for (const meta of found.filter(named('meta'))) {
    const key =
      meta.get('name') ?? meta.get('property') ?? meta.get('itemprop') ?? meta.get('http-equiv');
    const content = meta.get('content')?.replace(/\s+/g, ' ').trim();
    if (!key || !content || (meta.has('itemprop') && meta.closest(isElsewhere))) continue;
    const list = values.get(key.toLowerCase()) ?? [];
    values.set(key.toLowerCase(), list);
    list.push(content);
  }
  const first = (keys: string[]): string[] =>
    keys.map((key) => values.get(key)?.filter(isValue) ?? []).find((list) => list.length > 0) ?? [];

  const data = found
    .filter((script) => script.get('type') === 'application/ld+json')
    .flatMap(readLinkedData);
  const work =
    data.find((item) => WORK_TYPE.test(String(item['@type']))) ??
    data.find((item) => item['@type'] === 'WebPage') ??
    {};
  const shown = readShown(root);
  const authors = [authorsOf(work, data), first(AUTHOR_KEYS), [shown.author].filter(isValue)].find(
    (list) => list.length > 0,
  );
  const published = [...first(PUBLISHED_KEYS), work.datePublished, shown.published].find(isDate);
  const updated = [...first(UPDATED_KEYS), work.dateModified, shown.updated].find(isDate);

  const credit = [
    authors && `Author: ${listed([...new Set(authors)])}`,
    published && `Published: ${published}`,
    updated && updated !== published && `Updated: ${updated}`,
  ];
  const title = found.find((element) => element.name === 'title' && !element.closest(named('svg')));
  return {
    title: title?.text || (values.get('og:title')?.[0] ?? ''),
    summaries: ['description', 'og:description'].flatMap((key) => values.get(key)?.[0] ?? []),
    credit: credit.filter(Boolean).join(' · '),
    redirect: /url=['"]?([^'"]+)/i.exec(values.get('refresh')?.[0] ?? '')?.[1],
  };
}

function isValue(value: unknown): value is string {
  return (
    typeof value === 'string' &&
    /^(?!https?:).*\S/.test(value) &&
    value.length <= MAX_VALUE_CHARS &&
    !value.includes('\n')
  );
}

function isDate(value: unknown): value is string {
  return isValue(value) && /\d{4}|\d\D\d+\D\d/.test(value);
}

function listed(authors: string[]): string {
  const more = authors.length > MAX_AUTHORS ? `; and ${authors.length - MAX_AUTHORS} more` : '';
  return authors.slice(0, MAX_AUTHORS).join('; ') + more;
}

function objectsIn(value: unknown): Data[] {
  return [value].flat().filter((item): item is Data => typeof item === 'object' && item !== null);
}

function readLinkedData(script: Element): Data[] {
  try {
    return objectsIn(JSON.parse(script.rawText)).flatMap((item) => [
      item,
      ...objectsIn(item['@graph']),
    ]);
  } catch {
    // Hand-written JSON-LD is often invalid, and the page's other sources remain.
    return [];
  }
}

function authorsOf(work: Data, data: Data[]): string[] {
  const namesById = new Map(data.map((item) => [item['@id'] ?? item, item.name]));
  return (
    [work.author]
      .flat()
      .map((author) => {
        const [person] = objectsIn(author);
        return person ? (person.name ?? namesById.get(person['@id'] ?? '')) : author;
      })
      .filter(isValue)
      // Sites escape these names as if they were HTML.
      .map((name) => (name.includes('&') ? parseHtml(name).text : name))
  );
}

function isElsewhere({ name, label }: Element): boolean {
  if (name === 'body' || name === 'html' || name === 'main') return false;
  return (
    /^(aside|nav|table|blockquote)$/.test(name) ||
    (ELSEWHERE.test(label) && !/\b(has|with|no)-/.test(label))
  );
}

/** The byline and dateline on the page. A listing has many, and none of them is the page's own. */
function readShown(root: Element): Partial<Record<'author' | 'published' | 'updated', string>> {
  const seen = {
    author: new Set<string>(),
    published: new Set<string>(),
    updated: new Set<string>(),
  };
  const visit = (parent: Element): void => {
    for (const element of parent.children) {
      if (typeof element === 'string' || isElsewhere(element)) continue;
      const field = fieldOf(element);
      const isInnermost = field && element.name !== 'body' && !element.find(fieldOf);
      if (isInnermost) {
        seen[field].add(element.get('datetime') ?? element.text.replace(/^by:? /i, ''));
      } else visit(element);
    }
  };
  visit(root);
  const only = (texts: Set<string>): string | undefined => (
    texts.delete(''),
    texts.size === 1 ? [...texts][0] : undefined
  );
  return {
    author: only(seen.author),
    published: only(seen.published),
    updated: only(seen.updated),
  };
}

function fieldOf(element: Element): 'author' | 'published' | 'updated' | undefined {
  const { name, label, parent } = element;
  const property = element.get('itemprop') ?? (name === 'a' ? element.get('rel') : undefined);
  if (property === 'author' || BYLINE.test(label)) return 'author';
  const isDated =
    property?.startsWith('date') ||
    DATELINE.test(label) ||
    (name === 'time' &&
      (element.has('pubdate') ||
        UPDATE.test(label) ||
        parent?.closest(
          (box) =>
            box.name === 'footer' ||
            (box.name !== 'body' && HEADER.test(`${box.name} ${box.label}`)),
        )));
  if (!isDated || (property?.startsWith('date') && !/Published|Modified/.test(property))) {
    return undefined;
  }
  return UPDATE.test(`${label} ${property}`) && !/published/.test(label) ? 'updated' : 'published';
}
