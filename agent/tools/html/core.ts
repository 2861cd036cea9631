// Finds the container of a page's prose. As in Readability, each paragraph votes for its ancestors.
import type { Kind } from './boilerplate.js';
import { HEADINGS, named, type Element } from './dom.js';
import { isDataTable } from './table.js';

const MIN_PARAGRAPH_CHARS = 25;
const CHARS_PER_POINT = 100;
const MAX_LENGTH_POINTS = 3;
/** A vote's weight for the paragraph's parent, its grandparent, and so on. */
const WEIGHT_BY_LEVEL = [1, 1 / 2, 1 / 6, 1 / 9, 1 / 12];
/** Such text wins only on a page that has little else. */
const DOUBTFUL_WEIGHT = 0.1;
const CONTENT_NAME = /article|body|content|entry|main|page|post|text|blog|story/i;
const NAME_POINTS = 20;
const RIVAL_SHARE = 0.6;
const MIN_RIVALS = 2;
const COMMAS = /[,،、，。]/g;
/** These hold a part of a text, and never the whole. */
const PARTS = /^(ul|ol|li|dl|dd|dt|tr|tbody|thead|blockquote|pre|p)$/;

export function findCore(body: Element, furniture: Map<Element, Kind>): Element | undefined {
  const scores = vote(body, furniture);
  const ranked = [...scores].sort(([, a], [, b]) => b - a);
  const [best] = ranked;
  if (!best) return undefined;

  // Several equal parts under one ancestor are one text.
  const rivals = ranked
    .slice(1, 5)
    .filter(([rival, score]) => score >= best[1] * RIVAL_SHARE && !isRelated(rival, best[0]));
  const holdsRivals = (ancestor: Element): boolean =>
    rivals.filter(([rival]) => isWithin(rival, ancestor)).length >= MIN_RIVALS;
  const shared = rivals.length >= MIN_RIVALS ? best[0].closest(holdsRivals) : undefined;
  const core = shared && shared !== body ? shared : best[0];
  return core.closest((element) => !isPart(element));
}

function isPart(element: Element): boolean {
  const table = /^t(able|[dh])$/.test(element.name) && element.closest(named('table'));
  return table ? isDataTable(table) : PARTS.test(element.name);
}

export function isWithin(element: Element, ancestor: Element): boolean {
  return element.closest((each) => each === ancestor) !== undefined;
}

function isRelated(a: Element, b: Element): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

function vote(body: Element, furniture: Map<Element, Kind>): Map<Element, number> {
  const scores = new Map<Element, number>();
  const doubtful = new Set<Element>();
  const visit = (element: Element, isDoubtful: boolean): void => {
    if (isDoubtful) doubtful.add(element);
    let text = '';
    let hasBlocks = false;
    for (const child of element.children) {
      if (typeof child === 'string') {
        text += child.trim();
      } else if (child.holdsBlocks) {
        hasBlocks = true;
        if (child.chars > 0) visit(child, isDoubtful || child.isHidden || furniture.has(child));
      } else if (child.name === 'br') {
        hasBlocks ||= element.name !== 'p';
      } else if (child.proseChars > 0) {
        text += child.rawText.trim();
      }
    }
    if (text.length < MIN_PARAGRAPH_CHARS || HEADINGS.has(element.name)) return;

    // Text that lies loose in a container is several paragraphs, parted by line breaks.
    const length = Math.floor(text.length / CHARS_PER_POINT);
    const points =
      2 +
      (text.match(COMMAS)?.length ?? 0) +
      (hasBlocks ? length : Math.min(length, MAX_LENGTH_POINTS));
    const trust = (isDoubtful ? DOUBTFUL_WEIGHT : 1) * (element.name === 'li' ? 1 / 2 : 1);
    let ancestor = hasBlocks || element === body ? element : element.parent;
    for (const weight of WEIGHT_BY_LEVEL) {
      if (!ancestor?.parent) break;
      scores.set(ancestor, (scores.get(ancestor) ?? 0) + points * weight * trust);
      ancestor = ancestor.parent;
    }
  };
  visit(body, false);

  for (const [element, score] of scores) {
    const isNamed =
      element.name === 'article' || element.name === 'main' || CONTENT_NAME.test(element.label);
    const bonus = isNamed && !doubtful.has(element) ? Math.min(NAME_POINTS, score) : 0;
    scores.set(element, (score + bonus) * (1 - element.linkShare));
  }
  return scores;
}
