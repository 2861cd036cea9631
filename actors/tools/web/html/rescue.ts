import { linkShare, textOf, type Document, type Element } from './dom.js';
import { isDataTable } from './table.js';

const NUMBER = 'data-lilith-block';
const BLOCKS = 'p, h2, h3, h4, ul, ol, dl, pre, table';
const OFF_TOPIC = 'aside, [hidden], [aria-hidden="true"], [style*="none"], [role="complementary"]';
const MIN_PROSE_CHARS = 60;
const MAX_PROSE_LINK_SHARE = 0.3;
const SUMMARY_START_CHARS = 50;

interface Block {
  copy: Element;
  /** The names and classes of its ancestors. Parts of one text share them. */
  path: string;
  article: Element | null;
  inMain: boolean;
}

/**
 * Readability keeps one container, and so loses a lead paragraph, a table beside the text, or the
 * rest of a text that advertisements split. Call this before it runs, and the result after.
 */
export function prepareRescue(document: Document): (content: Element) => void {
  const description = 'meta[name="description"], meta[property="og:description"]';
  const summaries = document
    .querySelectorAll(description)
    .map((meta) => (meta.getAttribute('content') ?? '').trim().slice(0, SUMMARY_START_CHARS))
    .filter((start) => start.length === SUMMARY_START_CHARS);
  const blocks = numberBlocks(document.body);
  return (content) => rescue(content, blocks, summaries);
}

function numberBlocks(body: Element): Block[] {
  const blocks: Block[] = [];
  const visit = (parent: Element, path: string): void => {
    for (const element of parent.children) {
      if (element.matches(OFF_TOPIC)) continue;
      if (element.matches(BLOCKS) && (element.nodeName !== 'TABLE' || isDataTable(element))) {
        element.setAttribute(NUMBER, String(blocks.length));
        const article = element.closest('article');
        const inMain = element.closest('main, [role="main"]') !== null;
        blocks.push({ copy: element.cloneNode(true), path, article, inMain });
      } else {
        visit(element, `${path}/${element.nodeName}.${element.getAttribute('class') ?? ''}`);
      }
    }
  };
  visit(body, '');
  return blocks;
}

function rescue(content: Element, blocks: Block[], summaries: string[]): void {
  const kept = new Map<Block | undefined, Element>();
  for (const element of content.querySelectorAll(`[${NUMBER}]`)) {
    kept.set(blocks[Number(element.getAttribute(NUMBER))], element);
  }
  const keptProse = blocks.filter((block) => kept.has(block) && isProse(block.copy));
  const paths = new Set(keptProse.map(({ path }) => path));
  const articles = new Set(keptProse.map(({ article }) => article));
  const keptText = textOf(content);
  const lostSummaries = new Set(summaries.filter((start) => !keptText.includes(start)));

  const belongs = ({ copy, path, article, inMain }: Block): boolean => {
    const sameArticle = articles.has(article);
    if (copy.nodeName === 'TABLE') {
      return (inMain || (article !== null && sameArticle)) && copy.querySelector('th') !== null;
    }
    if (lostSummaries.delete(textOf(copy).slice(0, SUMMARY_START_CHARS))) return true;
    if (!sameArticle || !paths.has(path) || copy.matches('h2, h3, h4')) return false;
    return linkShare(copy) <= MAX_PROSE_LINK_SHARE && textOf(copy) !== '';
  };
  const rescued = new Set(blocks.filter((block) => !kept.has(block) && belongs(block)));

  let previous: Element | undefined;
  for (const [index, block] of blocks.entries()) {
    const next = blocks[index + 1];
    const headsRescued = block.copy.matches('h2, h3, h4') && next && rescued.has(next);
    if (kept.has(block)) {
      previous = kept.get(block);
    } else if (rescued.has(block) || headsRescued) {
      if (previous) previous.after(block.copy);
      else content.prepend(block.copy);
      previous = block.copy;
    }
  }
}

function isProse(element: Element): boolean {
  return element.nodeName === 'P' && textOf(element).length >= MIN_PROSE_CHARS;
}
