import { OUTWARD_LINK, removeAll, textOf, type Document, type Element } from './dom.js';

const NOT_TEXT = 'script, style, template, svg, canvas, iframe, input, textarea, datalist';
const HIDDEN_IN_CELL =
  ':is(td, th) > span[style*="display:none"], td > span[style*="display: none"]';

/** Leaves only what has a meaning as text, and makes every address absolute. */
export function tidy(document: Document, pageUrl: string): void {
  const { body } = document;
  removeAll(body, NOT_TEXT);
  // Sortable tables hide a sort key beside each value.
  removeAll(body, HIDDEN_IN_CELL);
  resolveAddresses(document, new URL(pageUrl));

  // An anchor that was never closed wraps each run of paragraphs, and splits the text.
  for (const anchor of body.querySelectorAll('a:not([href]):has(p)')) {
    anchor.replaceWith(...anchor.childNodes);
  }
  for (const formula of body.querySelectorAll('math')) spellOut(formula);
  for (const code of body.querySelectorAll('pre')) flatten(code);
}

function resolveAddresses(document: Document, page: URL): void {
  const base = resolve(document.querySelector('base[href]')?.getAttribute('href'), page) ?? page;

  for (const link of document.body.querySelectorAll('a[href]')) {
    const target = resolve(link.getAttribute('href'), base);
    const staysOnPage = target?.href.startsWith(`${page.href}#`);
    // A bare fragment still counts as a link when the main text is chosen, and is not printed.
    link.setAttribute('href', !target || staysOnPage ? '#' : target.href);
  }
  for (const image of document.body.querySelectorAll('img')) {
    const source = resolve(image.getAttribute('data-src') ?? image.getAttribute('src'), base);
    image.setAttribute('src', source?.href ?? '');
  }
}

function resolve(address: string | null | undefined, base: URL): URL | undefined {
  if (!address || !URL.canParse(address, base.href)) return undefined;
  const url = new URL(address, base);
  return ['http:', 'https:', 'ftp:', 'mailto:'].includes(url.protocol) ? url : undefined;
}

/** MathML's text runs its symbols together, so its TeX source is used where there is one. */
function spellOut(formula: Element): void {
  const tex = formula.getAttribute('alttext') ?? textOf(formula.querySelector('annotation'));
  if (tex) formula.replaceWith(`$${tex}$`);
}

/** Highlighters name spans "comment" or "meta", which would get them removed as boilerplate. */
function flatten(code: Element): void {
  // Old directory listings and mail archives keep their links in <pre>.
  if (code.querySelector(OUTWARD_LINK) && !code.querySelector('code')) return;
  for (const lineBreak of code.querySelectorAll('br')) lineBreak.replaceWith('\n');
  const { textContent } = code;
  code.textContent = textContent;
}
