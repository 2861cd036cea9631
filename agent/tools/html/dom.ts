import { parseHTML } from 'linkedom';
import { defaultTreeAdapter, parse, serialize } from 'parse5';

const MAX_HTML_CHARS = 15_000_000;
const MAX_DEPTH = 512;
const MAX_ELEMENTS = 300_000;

/** `tidy` gives every other link the address "#". */
export const OUTWARD_LINK = 'a[href]:not([href="#"])';

// The part of the DOM that is used here. TypeScript's own would put a browser's globals in scope.
export interface Element {
  readonly nodeName: string;
  readonly parentElement: Element | null;
  readonly children: Element[];
  readonly childNodes: unknown[];
  readonly firstElementChild: Element | null;
  readonly nextElementSibling: Element | null;
  textContent: string;
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
  matches(selector: string): boolean;
  closest(selector: string): Element | null;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Element[];
  cloneNode(deep: boolean): Element;
  prepend(node: Element): void;
  after(node: Element): void;
  replaceWith(...nodes: unknown[]): void;
  remove(): void;
}

export interface Document extends Pick<Element, 'querySelector' | 'querySelectorAll'> {
  readonly body: Element;
}

/** parse5 repairs broken markup as a browser does, which linkedom's own parser does not. */
export function parseDocument(html: string): Document {
  if (html.length > MAX_HTML_CHARS) {
    throw new Error(`The page is too large: the limit is ${MAX_HTML_CHARS} characters of HTML.`);
  }
  let depth = 0;
  let elements = 0;
  const treeAdapter = {
    ...defaultTreeAdapter,
    onItemPush(): void {
      if (++depth > MAX_DEPTH) throw new Error(`The page nests over ${MAX_DEPTH} elements deep.`);
      if (++elements > MAX_ELEMENTS) throw new Error(`The page has over ${MAX_ELEMENTS} elements.`);
    },
    onItemPop(): void {
      depth--;
    },
  };
  const options = { scriptingEnabled: false };
  const repaired = serialize(parse(html, { ...options, treeAdapter }), options);
  return (parseHTML(repaired) as unknown as { document: Document }).document;
}

export function textOf(element: Element | null | undefined): string {
  return element?.textContent.replace(/\s+/g, ' ').trim() ?? '';
}

/** The share of an element's text that lies in links. */
export function linkShare(element: Element): number {
  const linked = element.querySelectorAll('a[href]').map(textOf).join('');
  return linked.length / Math.max(textOf(element).length, 1);
}

export function removeAll(root: Element, selector: string): void {
  for (const element of root.querySelectorAll(selector)) element.remove();
}
