import { compile, type Options } from 'css-select';
import { Element, type Node } from './dom.js';

const parentOf = (node: Node): Element | null =>
  typeof node === 'string' ? null : (node.parent ?? null);

const adapter: Options<Node, Element>['adapter'] = {
  isTag: (node) => node instanceof Element,
  getAttributeValue: (element, name) => element.get(name),
  hasAttrib: (element, name) => element.has(name),
  getName: (element) => element.name,
  getChildren: (node) => (typeof node === 'string' ? [] : node.children),
  getParent: parentOf,
  getSiblings: (node) => parentOf(node)?.children ?? [node],
  getText: (node) => (typeof node === 'string' ? node : node.rawText),
  removeSubsets: (nodes) => nodes,
};

/** A CSS selector as a test of an element. */
export function matching(selector: string): (element: Element) => boolean {
  try {
    return compile<Node, Element>(selector, { adapter });
  } catch (cause) {
    throw new Error(`${selector} is not a valid CSS selector.`, { cause });
  }
}
