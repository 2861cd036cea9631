import * as docx from 'docx';
import { parseFragment, type DefaultTreeAdapterTypes as Dom } from 'parse5';
import { markdownToHtml } from './html.js';
import * as look from './word-styles.js';

type Block = docx.Paragraph | docx.Table;

/** Where a block stands. */
interface Setting {
  /** How many lists and quotations hold it. */
  depth: number;
  style?: string;
  /** The bullet or number, for the first paragraph of a list's item. */
  numbering?: { reference: string; level: number };
}

const BLOCK = /^(p|h\d|ul|ol|pre|table|blockquote|hr)$/;
const BULLETS = 'bullets';
/** XML cannot hold these, and Word refuses a file that does. */
const NOT_XML = /(?![\t\n])\p{Cc}|[\ufffe\uffff]/gu;

const MARKS: Record<string, docx.IRunOptions> = {
  strong: { bold: true },
  em: { italics: true },
  del: { strike: true },
  code: { font: look.CODE_FONT, shading: look.SHADE },
};

/** By way of HTML, so that every format reads the Markdown alike. */
export function markdownToWord(markdown: string): Promise<Uint8Array> {
  const { childNodes } = parseFragment(markdownToHtml(markdown).body);
  const writer = new Writer();
  const sections = [{ children: writer.blocks(childNodes, { depth: 0 }) }];
  const numbering = { config: writer.numberings };
  const options = { creator: 'Lilith', styles: look.STYLES, numbering, sections };
  return docx.Packer.toBuffer(new docx.Document(options));
}

class Writer {
  readonly numberings = [look.numberingOf(BULLETS, undefined)];

  blocks(nodes: Dom.ChildNode[], setting: Setting): Block[] {
    return groupsOf(nodes).flatMap((group, index) => {
      const own = index === 0 ? setting : { ...setting, numbering: undefined };
      return Array.isArray(group) ? paragraph(runsOf(group), own) : this.block(group, own);
    });
  }

  private block(element: Dom.Element, setting: Setting): Block | Block[] {
    const { tagName, childNodes } = element;
    switch (tagName) {
      case 'p':
        return paragraph(runsOf(childNodes), setting);
      case 'ul':
      case 'ol':
        return this.list(element, setting);
      case 'blockquote':
        return this.blocks(childNodes, { ...setting, depth: setting.depth + 1, style: 'Quote' });
      case 'pre':
        return paragraph(codeOf(element), setting, { style: 'Code', shading: look.SHADE });
      case 'table':
        // Without a paragraph after it, Word joins a table to the next.
        return [tableOf(element), new docx.Paragraph({ spacing: { after: 0 } })];
      case 'hr':
        return new docx.Paragraph({ border: { bottom: look.RULE } });
      default:
        return paragraph(runsOf(childNodes), setting, { style: `Heading${tagName.slice(1)}` });
    }
  }

  private list(list: Dom.Element, { depth, style }: Setting): Block[] {
    // Each numbered list counts for itself.
    const reference = list.tagName === 'ol' ? `list-${this.numberings.length}` : BULLETS;
    if (reference !== BULLETS) {
      this.numberings.push(look.numberingOf(reference, Number(attribute(list, 'start') ?? 1)));
    }
    const numbering = { reference, level: Math.min(depth, look.LIST_LEVELS - 1) };
    return elementsIn(list).flatMap((item) =>
      this.blocks(item.childNodes, { depth: depth + 1, style, numbering }),
    );
  }
}

function paragraph(
  children: docx.ParagraphChild[],
  { depth, style, numbering }: Setting,
  options?: docx.IParagraphOptions,
): docx.Paragraph {
  const place = numbering ? { numbering } : { indent: { left: depth * look.INDENT } };
  return new docx.Paragraph({ children, style, ...place, ...options });
}

/** Each block, and each run of text between blocks. */
function groupsOf(nodes: Dom.ChildNode[]): (Dom.Element | Dom.ChildNode[])[] {
  const groups: (Dom.Element | Dom.ChildNode[])[] = [];
  for (const node of nodes) {
    const last = groups.at(-1);
    if ('tagName' in node && BLOCK.test(node.tagName)) groups.push(node);
    else if (Array.isArray(last)) last.push(node);
    else if (textOf(node).trim() !== '') groups.push([node]);
  }
  return groups;
}

function runsOf(nodes: Dom.ChildNode[], marks: docx.IRunOptions = {}): docx.ParagraphChild[] {
  return nodes.flatMap((node): docx.ParagraphChild | docx.ParagraphChild[] => {
    if (!('tagName' in node)) {
      return new docx.TextRun({ ...marks, text: textOf(node).replaceAll('\n', ' ') });
    }
    if (node.tagName === 'br') return new docx.TextRun({ break: 1 });
    const link = attribute(node, 'href');
    if (!link || link.startsWith('#')) {
      return runsOf(node.childNodes, { ...marks, ...MARKS[node.tagName] });
    }
    const children = runsOf(node.childNodes, { ...marks, style: 'Hyperlink' });
    return new docx.ExternalHyperlink({ link, children });
  });
}

function codeOf(pre: Dom.Element): docx.TextRun[] {
  const lines = textOf(pre).replace(/\n$/, '').replaceAll('\t', '    ').split('\n');
  return lines.map((text, index) => new docx.TextRun({ text, break: index === 0 ? 0 : 1 }));
}

function tableOf(table: Dom.Element): docx.Table {
  const cellsByRow = elementsIn(table).flatMap(elementsIn).map(elementsIn);
  const head = cellsByRow[0] ?? [];
  return new docx.Table({
    width: { size: look.TEXT_WIDTH, type: 'dxa' },
    columnWidths: head.map(() => Math.floor(look.TEXT_WIDTH / head.length)),
    margins: { left: 100, right: 100 },
    rows: cellsByRow.map(
      (cells) =>
        new docx.TableRow({
          children: cells.map(cellOf),
          tableHeader: cells === head || undefined,
        }),
    ),
  });
}

function cellOf(cell: Dom.Element): docx.TableCell {
  const isHead = cell.tagName === 'th';
  const alignment = attribute(cell, 'align') as 'left' | 'center' | 'right' | undefined;
  const children = runsOf(cell.childNodes, isHead ? MARKS.strong : {});
  return new docx.TableCell({
    children: [new docx.Paragraph({ children, alignment, style: 'Cell' })],
    shading: isHead ? look.SHADE : undefined,
  });
}

function elementsIn({ childNodes }: Dom.Element): Dom.Element[] {
  return childNodes.filter((node) => 'tagName' in node);
}

function attribute({ attrs }: Dom.Element, wanted: string): string | undefined {
  return attrs.find(({ name }) => name === wanted)?.value;
}

function textOf(node: Dom.ChildNode): string {
  if ('value' in node) return node.value.replace(NOT_XML, '');
  return 'childNodes' in node ? node.childNodes.map(textOf).join('') : '';
}
