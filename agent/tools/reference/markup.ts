// These parse untrusted markup, so call them through `runIsolated`.
import { bodyOf, named, parseHtml } from '../html/dom.js';
import { toMarkdown } from '../html/markdown.js';
import { matching } from '../html/select.js';
import { tidy } from '../html/tidy.js';

const FURNITURE = '.mw-editsection, .mw-cite-backlink, .navbox, .toc, .shortdescription';

/** The whole article, with its infobox and references. */
export function articleToMarkdown({ html, url }: { html: string; url: string }): string {
  const { body } = tidy(parseHtml(html), url, true);
  body.removeAll(matching(FURNITURE));
  // Links between articles would double the text, and an article is opened by its title.
  const site = `${new URL(url).origin}/`;
  for (const link of body.findAll(named('a'))) {
    if (link.get('href')?.startsWith(site)) link.set('href', '#');
  }
  return toMarkdown(body);
}

export function textsOf(fragments: string[]): string[] {
  return fragments.map((html) => bodyOf(parseHtml(html)).text);
}
