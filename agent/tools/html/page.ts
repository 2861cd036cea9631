// Turns a web page into Markdown: finds its main content, and drops navigation and other
// boilerplate.
import { Readability } from '@mozilla/readability';
import { removeBoilerplate } from './boilerplate.js';
import { parseDocument, textOf, type Document, type Element } from './dom.js';
import { toMarkdown } from './markdown.js';
import { removeNoise } from './noise.js';
import { isTornFromTable, outlineOf, rescue } from './rescue.js';
import { tidy } from './tidy.js';

/** A page's main text, or with `full` its whole body, under its title. */
export function pageToMarkdown(html: string, url: string, full: boolean): string {
  const load = (): Document => tidied(html, url);
  const markdown = (full ? undefined : mainText(load())) ?? wholeBody(load());
  return full ? markdown : removeNoise(markdown);
}

/** The parts of a page that a CSS selector matches. One inside another is not given twice. */
export function selectionToMarkdown(html: string, url: string, selector: string): string {
  const document = tidied(html, url);
  const matches = select(document, selector);
  if (matches.length === 0) throw new Error(`Nothing on the page matches ${selector}`);
  const outermost = matches.filter((element) => !element.parentElement?.closest(selector));
  const texts = outermost.map((element) => {
    // Only what a root holds is rendered, and a table or a link must be rendered itself.
    const holder = document.body.cloneNode(false);
    holder.prepend(element.cloneNode(true));
    return toMarkdown(holder) || (element.getAttribute('content') ?? '');
  });
  return texts.filter(Boolean).join('\n\n') || `[What matches ${selector} holds no text.]`;
}

function select(document: Document, selector: string): Element[] {
  try {
    return document.querySelectorAll(selector);
  } catch (cause) {
    throw new Error(`${selector} is not a valid CSS selector.`, { cause });
  }
}

function tidied(html: string, url: string): Document {
  const document = parseDocument(html);
  tidy(document, url);
  return document;
}

function mainText(document: Document): string | undefined {
  const headings = document.querySelectorAll('h1').map(textOf);
  removeBoilerplate(document.body);
  const outline = outlineOf(document);
  const serializer = (node: unknown): Element => node as Element;
  const article = new Readability(document, { serializer }).parse();
  if (!article?.content || isTornFromTable(article.content, outline)) return undefined;

  rescue(article.content, outline);
  const text = toMarkdown(article.content);
  return text ? withTitle(headline(article.title ?? '', headings), text) : undefined;
}

/** A page's title often adds the site's name to its headline. */
function headline(title: string, headings: string[]): string {
  const isHeadline = (text: string): boolean =>
    title.includes(text) && text.length > title.length / 2;
  return headings.find(isHeadline) ?? (title || (headings[0] ?? ''));
}

function wholeBody(document: Document): string {
  const text = toMarkdown(document.body);
  if (text) return withTitle(textOf(document.querySelector('title')), text);

  const refresh = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute('content');
  const frames = document.querySelectorAll('frame').map((frame) => frame.getAttribute('src'));
  const targets = [/url=(.+)/i.exec(refresh ?? '')?.[1], ...frames].filter(Boolean);
  if (targets.length > 0) throw new Error(`The page only leads to: ${targets.join(', ')}`);
  throw new Error('The page has no text. It may need JavaScript: try another source.');
}

function withTitle(title: string, text: string): string {
  const [firstLine = ''] = text.split('\n', 1);
  const repeats = firstLine.replace(/^#+ /, '') === title;
  return !title || repeats ? text : `# ${title}\n\n${text}`;
}

/** All that a document or a fragment holds. */
export function htmlToMarkdown(html: string, url = 'file:///'): string {
  return toMarkdown(tidied(html, url).body);
}
