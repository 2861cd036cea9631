// What Office draws on a slide, page or sheet: shapes, tables, pictures, charts and SmartArt.
import { hiddenLines, named, table, tagged, type Cell } from './blocks.js';
import { chartLines } from './chart.js';
import { drawnText, linkOf } from './drawing-text.js';
import { isTrue, type Part } from './office.js';
import { attribute, child, childrenNamed, find, findAll, type Element } from './xml.js';

const MAX_DIAGRAM_DEPTH = 20;
const PICTURE = /^\[Image\b.*\](?:\((.*)\))?$/;
const NOT_SHOWN: Record<string, string> = {
  videoFile: 'Video',
  quickTimeFile: 'Video',
  audioFile: 'Audio',
  wavAudioFile: 'Audio',
  contentPart: 'Ink',
  model3d: '3D model',
  control: 'Control',
};

export interface Canvas {
  part: Part;
  /** The list styles that a slide's shape gets from its layout and master. */
  listStylesOf?: (shape: Element) => Element[];
  /** Word's text boxes hold Word's own paragraphs. */
  readTextBox?: (content: Element) => string[];
}

export function drawn(element: Element, canvas: Canvas): string[] {
  const identity = identityOf(element);
  const lines = contentOf(element, canvas);
  if (!identity) return lines;

  const { title, descr, alt, hidden } = identity.attributes;
  const description = [...new Set([title, descr ?? alt])].filter(Boolean).join(': ');
  const link = linkOf(child(identity, 'hlinkClick'), canvas.part);
  // Word describes a picture twice, and the description on its frame is the one that people edit.
  const picture = lines.length === 1 ? PICTURE.exec(lines[0] ?? '') : null;
  if (description && picture) lines[0] = named('Image', description, picture[1]);
  else if (description) lines.unshift(named('Alt text', description));
  if (link && !lines.includes(named('Link', link))) lines.push(named('Link', link));
  return isTrue(hidden) ? hiddenLines(lines) : lines;
}

/** The element that holds a shape's description, link and visibility. */
function identityOf(shape: Element): Element | undefined {
  if (shape.name === 'shape') return shape;
  const properties = shape.children.find(({ name }) => /^nv.+Pr$/.test(name));
  return child(properties, 'cNvPr') ?? child(shape, 'docPr');
}

function contentOf(element: Element, canvas: Canvas): string[] {
  const { part } = canvas;
  const inside = (): string[] => element.children.flatMap((each) => drawn(each, canvas));
  switch (element.name) {
    case 'sp':
      return [
        ...drawnText(child(element, 'txBody'), part, canvas.listStylesOf?.(element)),
        ...findAll(child(element, 'spPr'), 'blip').flatMap((fill) => drawn(fill, canvas)),
      ];
    case 'txBody':
      return drawnText(element, part);
    case 'txbxContent':
      return tagged('Text box', canvas.readTextBox?.(element) ?? []);
    // WordArt and watermarks, as Word drew them before 2010.
    case 'textpath':
      return tagged('Text box', [attribute(element, 'string') ?? '']);
    case 'tbl':
      return table(childrenNamed(element, 'tr').map((row) => cellsOf(row, part)));
    case 'blip':
    case 'imagedata': {
      const path = pathOf(element, part);
      return path || element.name === 'blip' ? [named('Image', '', path)] : [];
    }
    case 'oleObj':
    case 'OLEObject': {
      const program = attribute(element, 'progId') ?? attribute(element, 'ProgID');
      return [named('Embedded object', program, part.target(element))];
    }
    case 'chart':
      return chartOf(part.follow(element));
    case 'relIds':
      return diagramOf(part.follow(element, 'dm'));
    // The same content twice, for new and for old readers.
    case 'AlternateContent':
      for (const choice of element.children) {
        const lines = drawn(choice, canvas);
        if (lines.length > 0) return lines;
      }
      return [];
    default: {
      const kind = Object.hasOwn(NOT_SHOWN, element.name) && NOT_SHOWN[element.name];
      return kind ? [named(kind, attribute(element, 'name'), pathOf(element, part))] : inside();
    }
  }
}

function pathOf(element: Element, part: Part): string | undefined {
  return part.target(element, 'embed') ?? part.target(element, 'link') ?? part.target(element);
}

function cellsOf(row: Element, part: Part): Cell[] {
  return childrenNamed(row, 'tc').map((cell) => {
    const { gridSpan = 1, rowSpan = 1, hMerge, vMerge } = cell.attributes;
    const lines = drawnText(child(cell, 'txBody'), part);
    // A covered cell can keep text that is no longer drawn.
    if (isTrue(hMerge) || isTrue(vMerge)) return { lines: hiddenLines(lines) };
    return { lines, columns: Number(gridSpan), rows: Number(rowSpan) };
  });
}

function chartOf(part: Part): string[] {
  const notes = part
    .related('chartUserShapes')
    .flatMap(({ root }) => findAll(root, 'txBody'))
    .flatMap((body) => drawnText(body, part));
  const lines = chartLines(part.root, (owner) => drawnText(find(owner, 'rich'), part));
  return [...lines, ...tagged('Text box', notes)];
}

/** SmartArt is a tree, whose points are saved in the order in which they were made. */
function diagramOf(part: Part): string[] {
  const unread = new Map(
    findAll(part.root, 'pt').map((point) => [point.attributes.modelId, point]),
  );
  const links = findAll(part.root, 'cxn')
    .map(({ attributes }) => attributes)
    .filter(({ type = 'parOf' }) => type === 'parOf')
    .sort((a, b) => Number(a.srcOrd) - Number(b.srcOrd));
  const below = new Map<string | undefined, (string | undefined)[]>();
  for (const { srcId, destId } of links) {
    if (!below.get(srcId)?.push(destId)) below.set(srcId, [destId]);
  }

  const branch = (id: string | undefined, depth: number): string[] => {
    const point = unread.get(id);
    if (!point || depth > MAX_DIAGRAM_DEPTH) return [];
    unread.delete(id);
    const text = drawnText(child(point, 't'), part).join(' ');
    const rest = (below.get(id) ?? []).flatMap((next) => branch(next, text ? depth + 1 : depth));
    return text ? [`${'  '.repeat(depth)}- ${text}`, ...rest] : rest;
  };
  const destinations = new Set(links.map(({ destId }) => destId));
  const roots = [...unread.keys()].filter((id) => !destinations.has(id));
  return ['[SmartArt]', ...[...roots, ...unread.keys()].flatMap((id) => branch(id, 0))];
}
