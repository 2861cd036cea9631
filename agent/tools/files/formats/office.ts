// What Word, Excel and PowerPoint files have in common.
import { posix } from 'node:path';
import { zipSync } from 'fflate';
import { asBuffer, tableRow } from './format.js';
import { find, findAll, parseXml, type Element } from './xml.js';
import type { Archive } from './zip.js';

/** Pictures and other media are most of a file's size and none of its text. */
const MEDIA = /(^|\/)(media|embeddings|fonts|Pictures)\//;

interface Relation {
  id: string;
  /** The last word of the relationship's type, such as `chart` or `notesSlide`. */
  kind: string;
  path: string;
}

export class OfficeFile {
  private readonly parts: Map<string, Uint8Array>;

  constructor(archive: Archive) {
    this.parts = archive.unpack((path) => !MEDIA.test(path));
  }

  pathsLike(pattern: RegExp): string[] {
    return [...this.parts.keys()].filter((path) => pattern.test(path));
  }

  /** A missing part reads as an empty one. */
  xml(path: string): Element {
    return parseXml(this.source(path));
  }

  relationsOf(path: string): Relation[] {
    const { dir, base } = posix.parse(path);
    const relations = findAll(this.xml(`${dir}/_rels/${base}.rels`), 'Relationship');
    return relations.map(({ attributes: { Id = '', Type = '', Target = '' } }) => ({
      id: Id,
      kind: posix.basename(Type),
      path: posix.resolve('/', dir, Target).slice(1),
    }));
  }

  rewrite(pattern: RegExp, change: (xml: string) => string): void {
    for (const path of this.pathsLike(pattern)) {
      this.parts.set(path, Buffer.from(change(this.source(path))));
    }
  }

  /** For libraries that unzip by themselves: nothing in this copy can expand. */
  toZip(): Buffer {
    return asBuffer(zipSync(Object.fromEntries(this.parts), { level: 0 }));
  }

  private source(path: string): string {
    return new TextDecoder().decode(this.parts.get(path));
  }
}

/** The paragraphs with text under an element, whether of Word or of a drawing. */
export function paragraphsOf(parent: Element | undefined): string[] {
  return findAll(parent, 'p')
    .map(textOf)
    .filter((text) => text.trim() !== '');
}

function textOf(element: Element): string {
  if (element.name === 't') return element.text;
  if (element.name === 'br') return '\n';
  if (element.name === 'tab' && Object.keys(element.attributes).length === 0) return '\t';
  return element.children.map(textOf).join('');
}

/** A chart's titles, and the numbers that it was last drawn from. */
export function chartLines(chart: Element): string[] {
  const titles = findAll(chart, 'title').flatMap(paragraphsOf);
  const heading = titles.length > 0 ? `[Chart: ${titles.join('; ')}]` : '[Chart]';
  return [heading, ...findAll(chart, 'ser').map(seriesLine)];
}

function seriesLine(series: Element): string {
  const ownName = series.children.find(({ name }) => name === 'tx');
  const labels = pointsOf(find(series, 'cat') ?? find(series, 'xVal'));
  const values = pointsOf(find(series, 'val') ?? find(series, 'yVal'));
  const points = [...values].map(([index, value]) => `${labels.get(index) ?? index + 1}: ${value}`);
  return tableRow([find(ownName, 'v')?.text ?? 'Series', ...points]);
}

/** Categories on several levels repeat an index, and their labels are joined. */
function pointsOf(data: Element | undefined): Map<number, string> {
  const points = new Map<number, string>();
  for (const point of findAll(data, 'pt')) {
    const index = Number(point.attributes.idx);
    const parts = [find(point, 'v')?.text, points.get(index)];
    points.set(index, parts.filter(Boolean).join(' '));
  }
  return points;
}
