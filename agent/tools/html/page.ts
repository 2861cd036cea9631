// Turns HTML into Markdown: all of it, the parts that a selector matches, or a page's main text.
import { named, parseHtml, type Element } from './dom.js';
import { keepMainText } from './main-text.js';
import { toMarkdown } from './markdown.js';
import { readMetadata } from './metadata.js';
import { removeNoise } from './noise.js';
import { NEEDS_SCRIPTS } from './notes.js';
import { tidy } from './tidy.js';

/** With less text than this, a page that asks for JavaScript means it. */
const MAX_SHELL_CHARS = 150;
const MIN_HEADLINE_SHARE = 0.3;

/** All that a document or a fragment holds. Without `url`, only absolute links are kept. */
export function htmlToMarkdown(html: string, url = 'file:///'): string {
  return toMarkdown(tidy(parseHtml(html), url, true).body);
}

/**
 * A page's main text, or with `full` its whole body, under its title, author and date.
 * Without `url`, links stay as they are written. `isRendered` says that a browser has run its scripts.
 */
export function pageToMarkdown(
  html: string,
  url: string | undefined,
  full: boolean,
  isRendered = false,
): string {
  const root = parseHtml(html);
  const { title, summaries, credit, redirect } = readMetadata(root);
  const { body, hasPrograms, asksForScripts } = tidy(root, url, isRendered);
  const heading = takeHeadline(body, title);
  const leftOut = full ? [] : keepMainText(body, summaries);
  const text = full ? toMarkdown(body) : removeNoise(toMarkdown(body));

  const isShell = (hasPrograms && !text) || (asksForScripts && text.length < MAX_SHELL_CHARS);
  const needsScripts = isShell || body.find(({ isUnfilled }) => isUnfilled) !== undefined;
  if (!text && redirect) throw new Error(`The page only leads to: ${redirect}`);
  if (!text && !needsScripts) {
    if (!full) return pageToMarkdown(html, url, true, isRendered);
    if (url && !body.find(named('h1'))) throw new Error('The page has no text.');
  }
  const onward = redirect ? URL.parse(redirect, url)?.href : undefined;
  return [
    needsScripts && NEEDS_SCRIPTS,
    onward?.startsWith('http') && onward !== url && `[The page redirects to ${onward}]`,
    heading && `# ${heading}`,
    credit,
    text,
    leftOut.length > 0 && `[Left out: ${leftOut.join(', ')}. Pass full to read the whole page.]`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The parts of a page that a CSS selector matches. One inside another is not given twice. */
export async function selectionToMarkdown(
  html: string,
  url: string,
  selector: string,
): Promise<string> {
  const matches = (await import('./select.js')).matching(selector);
  const root = parseHtml(html);
  const selected = new Set(root.findAll(matches));
  if (selected.size === 0) throw new Error(`Nothing on the page matches ${selector}`);
  tidy(root, url);

  const isSelected = (element: Element): boolean => selected.has(element);
  const texts = [...selected]
    .filter(({ parent }) => !parent?.closest(isSelected))
    .map((element) => toMarkdown(element) || element.get('content'));
  return texts.filter(Boolean).join('\n\n') || `[What matches ${selector} holds no text.]`;
}

/** A page's title often adds the site's name to its headline, which then stands in for it. */
function takeHeadline(body: Element, title: string): string {
  const letters = (text: string): string => text.replace(/[^\p{L}\d]/gu, '').toLowerCase();
  const wanted = letters(title);
  const headline = body.find(({ name }) => name === 'h1');
  const found = letters(headline?.text ?? '');
  const fits =
    (!wanted && found !== '' && body.text.startsWith(headline?.text ?? '')) ||
    (wanted !== '' && wanted.includes(found) && found.length >= wanted.length * MIN_HEADLINE_SHARE);
  if (!headline || !fits) return title;
  const text = headline.find(named('a')) ? headline.text : toMarkdown(headline).replace(/^# /, '');
  headline.children = [];
  return text;
}
