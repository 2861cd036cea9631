// These parse untrusted markup, so call them through `runIsolated`.
import { parseDocument, removeAll, textOf } from '../html/dom.js';
import { toMarkdown } from '../html/markdown.js';
import { tidy } from '../html/tidy.js';

const FURNITURE = '.mw-editsection, .mw-cite-backlink, .navbox, .toc, .shortdescription';

/** The whole article, with its infobox and references. */
export function articleToMarkdown({ html, url }: { html: string; url: string }): string {
  const document = parseDocument(html);
  tidy(document, url);
  removeAll(document.body, FURNITURE);
  // Links between articles would double the text, and an article is opened by its title.
  for (const link of document.body.querySelectorAll('a[href]')) {
    const isInternal = link.getAttribute('href')?.startsWith(`${new URL(url).origin}/`);
    if (isInternal) link.removeAttribute('href');
  }
  return toMarkdown(document.body);
}

export function textsOf(fragments: string[]): string[] {
  return fragments.map((html) => textOf(parseDocument(html).body));
}
