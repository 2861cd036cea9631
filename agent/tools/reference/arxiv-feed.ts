import { find, findAll, parseXml, type Element } from '../files/formats/xml.js';

export interface Paper {
  /** Its page's address. */
  id: string;
  title: string;
  summary: string;
  authors: string[];
  published: string;
  updated: string;
  categories: string[];
  /** The authors' comment, the journal and the DOI, where they are given. */
  notes: string[];
}

export interface Feed {
  total: number;
  papers: Paper[];
}

/** Parses untrusted text, so call it through `runIsolated`. Undefined if it is not a feed. */
export function readFeed(xml: string): Feed | undefined {
  const feed = find(parseXml(xml), 'feed');
  if (!feed) return undefined;
  // An id that does not exist gives an entry with nothing in it.
  const papers = findAll(feed, 'entry')
    .map(paperOf)
    .filter(({ title }) => title !== '');
  return { total: Number(textIn(feed, 'totalResults')) || papers.length, papers };
}

function paperOf(entry: Element): Paper {
  return {
    id: textIn(entry, 'id'),
    title: textIn(entry, 'title'),
    summary: textIn(entry, 'summary'),
    authors: findAll(entry, 'author').map((author) => textIn(author, 'name')),
    published: textIn(entry, 'published'),
    updated: textIn(entry, 'updated'),
    categories: findAll(entry, 'category').map(({ attributes }) => attributes.term ?? ''),
    notes: ['comment', 'journal_ref', 'doi'].map((name) => textIn(entry, name)).filter(Boolean),
  };
}

function textIn(parent: Element, name: string): string {
  return find(parent, name)?.text.trim() ?? '';
}
