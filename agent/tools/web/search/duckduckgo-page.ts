import { parseHtml } from '../../html/dom.js';
import { matching } from '../../html/select.js';
import type { Hit } from './provider.js';

const TIMESTAMP = /\d{4}-\d\d-\d\d(?=T\d\d:)/;

/** Parses untrusted HTML, so call it through `runIsolated`. */
export function readResultsPage(html: string): Hit[] {
  const page = parseHtml(html);
  if (page.find(matching('#challenge-form, [class*="anomaly-modal"]'))) {
    throw new Error('It blocked the search with a bot challenge.');
  }
  const hits = page.findAll(matching('.web-result:not(.result--ad)')).flatMap((result) => {
    const link = result.find(matching('h2 a[href]'));
    if (!link) return [];
    const textOf = (selector: string): string => result.find(matching(selector))?.text ?? '';
    const [date = ''] = TIMESTAMP.exec(textOf('.result__extras')) ?? [];
    const url = targetOf(link.get('href') ?? '');
    return [{ title: link.text, url, snippet: textOf('.result__snippet'), date }];
  });
  if (hits.length === 0 && !page.find(matching('.no-results, .result--no-result'))) {
    throw new Error('It sent a page that is not a list of results, which may be a block.');
  }
  return hits;
}

/** Links may pass through a redirect that holds the target in `uddg`. */
function targetOf(href: string): string {
  const query = href.slice(href.indexOf('?') + 1);
  return new URLSearchParams(query).get('uddg') ?? href;
}
