// What Word, Excel and PowerPoint files have in common.
import { posix } from 'node:path';
import { zipSync } from 'fflate';
import { asBuffer } from './format.js';
import { attribute, child, findAll, parseXml, type Element } from './xml.js';
import type { Archive } from './zip.js';

/** Pictures and other media are most of a file's size and none of its text. */
const MEDIA = /(^|\/)(media|embeddings|fonts|Pictures|ObjectReplacements)\//;
const ROOT_TAG = /^(?:\s*<\?[^>]*>)*\s*<([\w:.-]+)(?:\s[^>]*)?>/;

export interface Relation {
  id: string;
  /** The last word of the relationship's type, such as `chart` or `notesSlide`. */
  kind: string;
  /** A part of the file, or an address outside it. */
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
    const relations = findAll(this.xml(posix.join(dir, '_rels', `${base}.rels`)), 'Relationship');
    return relations.map(({ attributes: { Id = '', Type = '', Target = '', TargetMode } }) => ({
      id: Id,
      kind: posix.basename(Type),
      path: TargetMode === 'External' ? Target : posix.resolve('/', dir, Target).slice(1),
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

  source(path: string): string {
    const source = new TextDecoder().decode(this.parts.get(path));
    // The parsers would give the start of such a part as if it were all.
    const root = path.endsWith('.xml') ? ROOT_TAG.exec(source) : null;
    if (root && !root[0].endsWith('/>') && source.lastIndexOf(`</${root[1]}`) < 0) {
      throw new Error(`It is damaged: its part ${path} is cut short.`);
    }
    return source;
  }
}

/** A part, with the parts and addresses that it refers to. */
export class Part {
  private readonly relations: Map<string | undefined, Relation>;
  private parsed?: Element;

  constructor(
    readonly file: OfficeFile,
    readonly path: string,
  ) {
    this.relations = new Map(file.relationsOf(path).map((relation) => [relation.id, relation]));
  }

  /** The part that the file opens with. */
  static main(file: OfficeFile, usualPath: string): Part {
    const part = new Part(file, '').related('officeDocument')[0] ?? new Part(file, usualPath);
    if (!part.root.children.length) throw new Error(`Its part ${part.path} is missing or empty.`);
    return part;
  }

  get root(): Element {
    return (this.parsed ??= this.file.xml(this.path));
  }

  /** Where an attribute such as `r:id` points. */
  target(owner: Element | undefined, name = 'id'): string | undefined {
    return this.relations.get(attribute(owner, name))?.path;
  }

  follow(owner: Element | undefined, name = 'id'): Part {
    return new Part(this.file, this.target(owner, name) ?? '');
  }

  related(kind: string): Part[] {
    const relations = [...this.relations.values()].filter((relation) => relation.kind === kind);
    return relations.map(({ path }) => new Part(this.file, path));
  }
}

/** The `val` of a child, which is how Office writes most settings. */
export function setting(parent: Element | undefined, ...path: string[]): string | undefined {
  return attribute(child(parent, ...path), 'val');
}

export function isTrue(value: string | undefined): boolean {
  return value === '1' || value === 'true' || value === 'on';
}

/** A switch is on when it is there, unless its value says otherwise. */
export function isOn(flag: Element | undefined): boolean {
  return flag !== undefined && isTrue(attribute(flag, 'val') ?? 'on');
}
