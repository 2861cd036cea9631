import { parseDocument, textOf } from '../../html/dom.js';
import type { Hit } from './provider.js';

const TIMESTAMP = /\d{4}-\d\d-\d\d(?=T\d\d:)/;

/** Parses untrusted HTML, so call it through `runIsolated`. */
export function readResultsPage(html: string): Hit[] {
  const { body } = parseDocument(html);
  if (body.querySelector('#challenge-form, [class*="anomaly-modal"]')) {
    throw new Error('It blocked the search with a bot challenge.');
  }
  const hits = body.querySelectorAll('.web-result:not(.result--ad)').flatMap((result) => {
    const link = result.querySelector('h2 a[href]');
    if (!link) return [];
    const snippet = textOf(result.querySelector('.result__snippet'));
    const [date = ''] = TIMESTAMP.exec(textOf(result.querySelector('.result__extras'))) ?? [];
    return [{ title: textOf(link), url: targetOf(link.getAttribute('href') ?? ''), snippet, date }];
  });
  if (hits.length === 0 && !body.querySelector('.no-results, .result--no-result')) {
    throw new Error('It sent a page that is not a list of results, which may be a block.');
  }
  return hits;
}

/** Links may pass through a redirect that holds the target in `uddg`. */
function targetOf(href: string): string {
  const query = href.slice(href.indexOf('?') + 1);
  return new URLSearchParams(query).get('uddg') ?? href;
}
