import { XMLParser } from 'fast-xml-parser';

const MAX_DEPTH = 500;

export interface Element {
  /** Without its namespace prefix. Attributes keep theirs, since `id` and `r:id` differ. */
  name: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  /** The text directly inside. */
  text: string;
  /** The children and the text between them, in order. */
  nodes: (Element | string)[];
}

type ParsedNode = Record<string, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  trimValues: false,
  // Numeric references, such as `&#233;`, are decoded only with this.
  htmlEntities: true,
  // Or it would spell out the path of every element, for callbacks that are not used.
  jPath: false,
  maxNestedTags: MAX_DEPTH,
});

export function parseXml(xml: string): Element {
  return toElement({ document: parser.parse(xml) });
}

function toElement(node: ParsedNode): Element {
  const tag = Object.keys(node).find((key) => key !== ':@') ?? '';
  const nodes = (node[tag] as ParsedNode[]).map(
    (child) => (child['#text'] as string | undefined) ?? toElement(child),
  );
  return element(tag.slice(tag.indexOf(':') + 1), nodes, node[':@'] as Element['attributes']);
}

export function element(
  name: string,
  nodes: Element['nodes'],
  attributes: Element['attributes'] = {},
): Element {
  const children = nodes.filter((node) => typeof node !== 'string');
  const text = nodes.filter((node) => typeof node === 'string').join('');
  return { name, attributes, children, text, nodes };
}

/** The outermost elements of that name, at any depth, in document order. */
export function findAll(parent: Element | undefined, name: string): Element[] {
  return (parent?.children ?? []).flatMap((child) =>
    child.name === name ? [child] : findAll(child, name),
  );
}

export function find(parent: Element | undefined, name: string): Element | undefined {
  for (const each of parent?.children ?? []) {
    const found = each.name === name ? each : find(each, name);
    if (found) return found;
  }
  return undefined;
}

/** The element at the end of a path of direct children. */
export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((at, name) => at?.children.find((each) => each.name === name), parent);
}

export function childrenNamed(parent: Element | undefined, name: string): Element[] {
  return parent?.children.filter((each) => each.name === name) ?? [];
}

/** An attribute under any prefix, since a file may choose its own. */
export function attribute(owner: Element | undefined, name: string): string | undefined {
  const suffix = `:${name}`;
  for (const key in owner?.attributes) if (key.endsWith(suffix)) return owner.attributes[key];
  return owner?.attributes[name];
}

/** Elements by the value of an attribute. */
export function indexBy(elements: Element[], name: string): Map<string | undefined, Element> {
  return new Map(elements.map((each) => [attribute(each, name) ?? '', each]));
}
