import mammoth from 'mammoth';
import { tableRow } from './format.js';
import { chartLines, OfficeFile, paragraphsOf } from './office.js';
import { find, parseXml, type Element } from './xml.js';
import type { Archive } from './zip.js';

const EQUATION = /<m:(oMathPara|oMath)[\s>].*?<\/m:\1>/gs;
const MAX_LIST_LEVEL = 8;

/** mammoth drops equations, so each becomes an ordinary run of text first. */
function spellOutEquations(xml: string): string {
  return xml.replace(EQUATION, (equation) => {
    const text = spell(parseXml(equation)).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
  });
}

function spell(element: Element): string {
  if (element.name === 't') return element.text;
  const parts = element.children.map(spell);
  const inner = parts.join('');
  const setting = (name: string): string | undefined => {
    const settings = element.children.find((child) => child.name === `${element.name}Pr`);
    return find(settings, name)?.attributes['m:val'];
  };

  switch (element.name) {
    case 'num':
      return `(${inner})/`;
    case 'den':
      return `(${inner})`;
    case 'sup':
      return inner && `^(${inner})`;
    case 'sub':
    case 'lim':
      return inner && `_(${inner})`;
    case 'deg':
      return inner && `${inner}, `;
    case 'rad':
      return `root(${inner})`;
    case 'nary':
      return (setting('chr') ?? '∫') + inner;
    case 'd':
      return (
        (setting('begChr') ?? '(') + parts.filter(Boolean).join(', ') + (setting('endChr') ?? ')')
      );
    case 'mr':
      return `[${parts.join(', ')}]`;
    default:
      return inner;
  }
}

/** A node of mammoth's document tree, with the fields that matter for text. */
interface Node {
  type: string;
  children?: Node[];
  value?: string;
  styleName?: string | null;
  numbering?: { level: string; isOrdered: boolean } | null;
  isStrikethrough?: boolean;
  verticalAlignment?: string;
  href?: string;
  altText?: string;
  checked?: boolean;
  colSpan?: number;
  rowSpan?: number;
  commentId?: string;
}

interface Tree extends Node {
  notes: { resolve(reference: Node): { body: Node[] } | null };
  comments: { commentId: string; authorName: string | null; body: Node[] }[];
}

export async function docxToText(archive: Archive): Promise<string> {
  const file = new OfficeFile(archive);
  file.rewrite(/^word\/[^/]+\.xml$/, spellOutEquations);
  const body = new Writer(await treeOf(file)).write();

  const margins = file
    .pathsLike(/^word\/(header|footer)\d*\.xml$/)
    .flatMap((path) => paragraphsOf(file.xml(path)))
    .map((text) => `[Header or footer] ${text}`);
  const charts = file
    .pathsLike(/^word\/charts\/chart\d*\.xml$/)
    .flatMap((path) => chartLines(file.xml(path)));
  return [...body, ...charts, ...new Set(margins)].join('\n') || '[The document has no text.]';
}

async function treeOf(file: OfficeFile): Promise<Tree> {
  let tree: Tree | undefined;
  const transformDocument = (document: Tree): Tree => {
    tree = document;
    // The tree is all that is wanted, so mammoth is left nothing to turn into HTML.
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: file.toZip() }, { transformDocument });
  if (!tree) throw new Error('It has no document part.');
  return tree;
}

class Writer {
  private readonly notes: Node[] = [];
  /** The number of the current item at each level of a list. */
  private listCounts: number[] = [];

  constructor(private readonly tree: Tree) {}

  write(): string[] {
    const body = this.blocks(this.tree.children);
    const notes = this.notes.map((reference, index) => {
      const text = this.blocks(this.tree.notes.resolve(reference)?.body).join(' ');
      return `[^${index + 1}]: ${text.trim()}`;
    });
    const comments = this.tree.comments.map(({ commentId, authorName, body: content }) => {
      const author = authorName ? ` by ${authorName}` : '';
      return `[Comment ${commentId}${author}] ${this.blocks(content).join(' ')}`;
    });
    return [...body, ...notes, ...comments];
  }

  private blocks(nodes: Node[] = []): string[] {
    return nodes.flatMap((node) => {
      if (node.type === 'table') return ['', ...this.rows(node), ''];
      const text = this.inline(node);
      return text.trim() === '' ? [] : [this.markerOf(node) + text];
    });
  }

  private markerOf({ styleName, numbering }: Node): string {
    const heading = /^heading ([1-6])$/i.exec(styleName ?? '');
    if (heading || !numbering) {
      this.listCounts = [];
      return heading ? `${'#'.repeat(Number(heading[1]))} ` : '';
    }
    const level = Math.min(Number(numbering.level) || 0, MAX_LIST_LEVEL);
    const count = (this.listCounts[level] ?? 0) + 1;
    this.listCounts.length = level;
    this.listCounts[level] = numbering.isOrdered ? count : 0;
    return '  '.repeat(level) + (numbering.isOrdered ? `${count}. ` : '- ');
  }

  /** The places that a merged cell covers are left empty, so later cells keep their columns. */
  private rows(table: Node): string[] {
    const coveredUntilRow: number[] = [];
    return (table.children ?? []).map((row, rowIndex) => {
      const cells: string[] = [];
      for (const { children, colSpan = 1, rowSpan = 1 } of row.children ?? []) {
        while ((coveredUntilRow[cells.length] ?? 0) > rowIndex) cells.push('');
        for (let spanned = 0; spanned < colSpan; spanned++) {
          coveredUntilRow[cells.length] = rowIndex + rowSpan;
          cells.push(spanned === 0 ? this.blocks(children).join('\n').trim() : '');
        }
      }
      return tableRow(cells);
    });
  }

  private inline(node: Node): string {
    const inner = (node.children ?? []).map((child) => this.inline(child)).join('');
    switch (node.type) {
      case 'text':
        return node.value ?? '';
      case 'run':
        return styled(inner, node);
      case 'tab':
        return '\t';
      case 'break':
        return '\n';
      case 'checkbox':
        return node.checked ? '[x]' : '[ ]';
      case 'image':
        return node.altText ? `[Image: ${node.altText}]` : '[Image]';
      case 'hyperlink':
        return node.href && node.href !== inner ? `[${inner}](${node.href})` : inner;
      case 'noteReference':
        return `[^${this.notes.push(node)}]`;
      case 'commentReference':
        return `[Comment ${node.commentId}]`;
      default:
        return inner;
    }
  }
}

/** Marks only the styles that change what the text means: 10² is not 102. */
function styled(text: string, run: Node): string {
  if (run.isStrikethrough && text.trim() !== '') return `~~${text}~~`;
  const isPower = run.verticalAlignment === 'superscript' && /^[-−+]?\d/.test(text);
  return isPower ? `^${text}` : text;
}
