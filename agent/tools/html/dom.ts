import { defaultTreeAdapter, parse, type DefaultTreeAdapterTypes as Parsed } from 'parse5';

const MAX_HTML_CHARS = 15_000_000;
const MAX_DEPTH = 512;
const MAX_ELEMENTS = 300_000;

export type Node = Element | string;
type Test = (element: Element) => unknown;

export function names(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}

export const HEADINGS = names('h1 h2 h3 h4 h5 h6');
export const BLOCKS = names(`address article aside blockquote body caption center dd details dialog
  dir div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li
  main menu nav ol p pre search section summary table tbody td tfoot th thead tr ul`);

/** Only what the reader needs of the DOM. A full one costs more than all the rest of reading. */
export class Element {
  children: Node[] = [];
  /** Its class and id. */
  readonly label: string;
  /** The declarations that apply to it, which `tidy` fills in. */
  style = '';
  isHidden = false;
  /** A place that the page's scripts would fill. */
  isUnfilled = false;
  /** The length of its text, and of the part that lies in links, as of the last `measure`. */
  chars = 0;
  linkChars = 0;
  /** It is a block or has one inside, as of the last `measure`. */
  holdsBlocks = false;

  constructor(
    public name: string,
    public parent?: Element,
    private attributes: { name: string; value: string }[] = [],
  ) {
    const id = this.get('id');
    this.label = id ? `${this.get('class') ?? ''} ${id}` : (this.get('class') ?? '');
  }

  get(name: string): string | undefined {
    for (const attribute of this.attributes) if (attribute.name === name) return attribute.value;
    return undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  set(name: string, value: string): void {
    // Elements that the parser reopens share one list.
    this.attributes = [{ name, value }, ...this.attributes];
  }

  get elements(): Element[] {
    return this.children.filter((child) => typeof child !== 'string');
  }

  get rawText(): string {
    let text = '';
    for (const child of this.children) text += typeof child === 'string' ? child : child.rawText;
    return text;
  }

  get text(): string {
    return this.rawText.replace(/\s+/g, ' ').trim();
  }

  get linkShare(): number {
    return this.linkChars / Math.max(this.chars, 1);
  }

  get proseChars(): number {
    return this.chars - this.linkChars;
  }

  /** The first descendant that passes. */
  find(test: Test): Element | undefined {
    for (const child of this.children) {
      if (typeof child === 'string') continue;
      const found = test(child) ? child : child.find(test);
      if (found) return found;
    }
    return undefined;
  }

  findAll(test: Test): Element[] {
    const found: Element[] = [];
    const visit = ({ children }: Element): void => {
      for (const child of children) {
        if (typeof child === 'string') continue;
        if (test(child)) found.push(child);
        visit(child);
      }
    };
    visit(this);
    return found;
  }

  /** Itself or its nearest ancestor that passes. */
  closest(test: Test): Element | undefined {
    return test(this) ? this : this.parent?.closest(test);
  }

  removeAll(test: Test): void {
    this.children = this.children.filter((child) => typeof child === 'string' || !test(child));
    for (const child of this.children) if (typeof child !== 'string') child.removeAll(test);
  }

  measure(): void {
    this.chars = 0;
    this.linkChars = 0;
    this.holdsBlocks = BLOCKS.has(this.name);
    for (const child of this.children) {
      if (typeof child === 'string') {
        this.chars += child.trim().length;
      } else {
        child.measure();
        this.chars += child.chars;
        this.linkChars += child.linkChars;
        this.holdsBlocks ||= child.holdsBlocks;
      }
    }
    // An anchor that was never closed holds paragraphs, but has no address.
    if (this.name === 'a' && this.has('href')) this.linkChars = this.chars;
  }
}

export function named(...tags: string[]): Test {
  return ({ name }) => tags.includes(name);
}

/** The page's `html` element. parse5 repairs broken markup as a browser does. */
export function parseHtml(html: string): Element {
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
  const { childNodes } = parse(html, { scriptingEnabled: false, treeAdapter });
  return convert(childNodes.find((node) => 'tagName' in node) as Parsed.Element);
}

function convert(parsed: Parsed.Element | Parsed.Template, parent?: Element): Element {
  const element = new Element(parsed.tagName, parent, parsed.attrs);
  for (const node of ('content' in parsed ? parsed.content : parsed).childNodes) {
    if ('tagName' in node) element.children.push(convert(node, element));
    else if ('value' in node) element.children.push(node.value);
  }
  return element;
}

/** A page of frames has a `frameset` in its place. */
export function bodyOf(root: Element): Element {
  return root.elements.find(named('body', 'frameset')) ?? root;
}
