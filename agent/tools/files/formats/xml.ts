import { XMLParser } from 'fast-xml-parser';

const MAX_DEPTH = 500;

export interface Element {
  /** Without its namespace prefix. Attributes keep theirs, since `id` and `r:id` differ. */
  name: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  /** The text directly inside. */
  text: string;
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
  maxNestedTags: MAX_DEPTH,
});

export function parseXml(xml: string): Element {
  return toElement({ document: parser.parse(xml) });
}

function toElement(node: ParsedNode): Element {
  const tag = Object.keys(node).find((key) => key !== ':@') ?? '';
  const content = node[tag] as ParsedNode[];
  return {
    name: tag.slice(tag.indexOf(':') + 1),
    attributes: (node[':@'] ?? {}) as Element['attributes'],
    children: content.filter((child) => !('#text' in child)).map(toElement),
    text: content.map((child) => (child['#text'] as string | undefined) ?? '').join(''),
  };
}

/** The outermost elements of that name, at any depth, in document order. */
export function findAll(parent: Element | undefined, name: string): Element[] {
  return (parent?.children ?? []).flatMap((child) =>
    child.name === name ? [child] : findAll(child, name),
  );
}

export function find(parent: Element | undefined, name: string): Element | undefined {
  return findAll(parent, name)[0];
}
