import { linkShare, textOf, type Document, type Element } from './dom.js';
import { isDataTable } from './table.js';

const NUMBER = 'data-lilith-block';
const HEADINGS = 'h2, h3, h4';
const BLOCKS = `p, ul, ol, dl, pre, ${HEADINGS}`;
const HIDDEN = '[hidden], [aria-hidden="true"], [style*="display:none"], [style*="display: none"]';
const ASIDE = 'aside, [role="complementary"], [class*="sidebar"], [class*="comment"], #comments';
const MIN_PROSE_CHARS = 60;
const MAX_PROSE_LINK_SHARE = 0.3;
const MAX_LEAD_LINK_SHARE = 0.6;
const SUMMARY_START_CHARS = 40;
// More than a caption, a disclaimer or a note on the author comes to.
const MIN_PASSAGE_CHARS = 1_000;

interface Block {
  copy: Element;
  /** The names and classes of its ancestors. Parts of one text share them. */
  path: string;
  article: Element | null;
  inMain: boolean;
}

interface Outline {
  blocks: Block[];
  /** How the page's own descriptions start. They usually quote its lead. */
  summaries: string[];
  /** The <article> that holds most of the page's text, if one does. */
  mainArticle: Element | undefined;
}

/** Numbers the page's blocks and copies them, before Readability takes the page apart. */
export function outlineOf(document: Document): Outline {
  const summaries = document
    .querySelectorAll('meta[name="description"], meta[property="og:description"]')
    .map((meta) => (meta.getAttribute('content') ?? '').trim().slice(0, SUMMARY_START_CHARS))
    .filter((start) => start.length === SUMMARY_START_CHARS);
  const pageChars = textOf(document.body).length;
  const mainArticle = document
    .querySelectorAll('article')
    .findLast((article) => textOf(article).length > pageChars / 2);

  const isBlock = (element: Element): boolean => {
    if (element.nodeName === 'TABLE') return isDataTable(element);
    if (element.nodeName !== 'DIV') return element.matches(BLOCKS);
    return !element.querySelector(`div, table, ${BLOCKS}`) && summaries.includes(startOf(element));
  };
  const blocks: Block[] = [];
  const visit = (parent: Element, path: string): void => {
    for (const element of parent.children) {
      if (element.matches(HIDDEN) || isAside(element)) continue;
      if (isBlock(element)) {
        element.setAttribute(NUMBER, String(blocks.length));
        const article = element.closest('article');
        const inMain = element.closest('main, [role="main"]') !== null;
        blocks.push({ copy: element.cloneNode(true), path, article, inMain });
      } else {
        visit(element, `${path}/${element.nodeName}.${element.getAttribute('class') ?? ''}`);
      }
    }
  };
  visit(document.body, '');
  return { blocks, summaries, mainArticle };
}

/**
 * Readability keeps one container, and so loses a lead paragraph, a table beside the text, or the
 * rest of a text that advertisements split. This puts them back, in their order.
 */
export function rescue(content: Element, outline: Outline): void {
  const { blocks } = outline;
  const kept = new Map<Block | undefined, Element>();
  for (const element of content.querySelectorAll(`[${NUMBER}]`)) {
    kept.set(blocks[Number(element.getAttribute(NUMBER))], element);
  }
  const keptProse = blocks.filter((block) => kept.has(block) && isProse(block.copy));
  const lost = blocks.filter((block) => !kept.has(block) && !block.copy.matches(HEADINGS));
  const rescued = new Set([
    ...lostLeads(lost, outline, textOf(content)),
    ...lostTables(lost, outline),
    ...lostParts(lost, [...keptProse, ...lostPassages(lost, outline)]),
  ]);

  let previous: Element | undefined;
  for (const [index, block] of blocks.entries()) {
    const next = blocks[index + 1];
    const headsRescued = block.copy.matches(HEADINGS) && next && rescued.has(next);
    if (kept.has(block)) {
      previous = kept.get(block);
    } else if (rescued.has(block) || headsRescued) {
      if (previous) previous.after(block.copy);
      else content.prepend(block.copy);
      previous = block.copy;
    }
  }
}

/** On a page that is mostly a table, Readability may keep some of its cells, and not its shape. */
export function isTornFromTable(content: Element, { blocks }: Outline): boolean {
  if (content.querySelector(`[${NUMBER}]`)) return false;
  const lettersOf = (element: Element): string => textOf(element).replace(/\s/g, '');
  const kept = lettersOf(content);
  return blocks.some(({ copy }) => copy.nodeName === 'TABLE' && lettersOf(copy).includes(kept));
}

function lostLeads(lost: Block[], { summaries }: Outline, keptText: string): Block[] {
  const candidates = lost.filter(({ copy }) => linkShare(copy) <= MAX_LEAD_LINK_SHARE);
  return summaries
    .filter((start) => !keptText.includes(start))
    .flatMap((start) => candidates.find(({ copy }) => startOf(copy) === start) ?? []);
}

function lostTables(lost: Block[], { mainArticle }: Outline): Block[] {
  return lost
    .filter(({ article, inMain }) => inMain || article === mainArticle)
    .filter(({ copy }) => copy.nodeName === 'TABLE' && copy.querySelector('th'));
}

/** Long runs of prose in the main article, which a list of names or figures outscored. */
function lostPassages(lost: Block[], { mainArticle }: Outline): Block[] {
  const prose = lost.filter(({ article, copy }) => article === mainArticle && isProse(copy));
  const charsByPath = new Map<string, number>();
  for (const { path, copy } of prose) {
    charsByPath.set(path, (charsByPath.get(path) ?? 0) + textOf(copy).length);
  }
  return prose.filter(({ path }) => (charsByPath.get(path) ?? 0) >= MIN_PASSAGE_CHARS);
}

/** Blocks that are built like known parts of the text. */
function lostParts(lost: Block[], known: Block[]): Block[] {
  const paths = new Set(known.map(({ path }) => path));
  const articles = new Set(known.map(({ article }) => article));
  return lost
    .filter(({ path, article }) => paths.has(path) && articles.has(article))
    .filter(({ copy }) => copy.nodeName !== 'DIV' && textOf(copy) !== '')
    .filter(({ copy }) => linkShare(copy) <= MAX_PROSE_LINK_SHARE);
}

/** A wrapper named "with-sidebar" holds the text as well. */
function isAside(element: Element): boolean {
  return element.matches(ASIDE) && !element.querySelector('h1, main');
}

function startOf(element: Element): string {
  return textOf(element).slice(0, SUMMARY_START_CHARS);
}

function isProse(element: Element): boolean {
  return element.nodeName === 'P' && textOf(element).length >= MIN_PROSE_CHARS;
}
