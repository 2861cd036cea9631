import { comment, slideHeading, tagged } from './blocks.js';
import { drawnText } from './drawing-text.js';
import { drawn } from './drawing.js';
import { isTrue, OfficeFile, Part } from './office.js';
import { attribute, child, childrenNamed, find, findAll, indexBy, type Element } from './xml.js';
import type { Archive } from './zip.js';

/** The placeholders of a notes page that are not notes. */
const PAGE_PARTS = ['sldNum', 'sldImg', 'hdr', 'ftr', 'dt'];

export function pptxToText(archive: Archive): string {
  const deck = new Deck(Part.main(new OfficeFile(archive), 'ppt/presentation.xml'));
  return deck.read() || '[The presentation has no slides.]';
}

class Deck {
  /** Layouts and masters, which many slides share. */
  private readonly templates = new Map<string, Part>();
  private readonly authors: Map<string | undefined, Element>;

  constructor(private readonly main: Part) {
    const lists = [...main.related('commentAuthors'), ...main.related('authors')];
    const people = lists.flatMap(({ root }) => [
      ...findAll(root, 'cmAuthor'),
      ...findAll(root, 'author'),
    ]);
    this.authors = indexBy(people, 'id');
  }

  read(): string {
    // The parts' names keep the order in which slides were made. This list has the order shown.
    const entries = findAll(find(this.main.root, 'sldIdLst'), 'sldId');
    const slides = entries.map((entry, index) => {
      const slide = this.main.follow(entry);
      const heading = slideHeading(index, entries.length, !allows(slide, 'show'));
      if (slide.root.children.length === 0) {
        return `${heading}\n[The slide is missing from the file.]`;
      }
      return [heading, ...this.linesOf(slide)].join('\n');
    });
    return slides.join('\n\n');
  }

  private linesOf(slide: Part): string[] {
    const layout = this.templateOf(slide, 'slideLayout');
    const master = this.templateOf(layout, 'slideMaster');
    const listStylesOf = (shape: Element): Element[] => inheritedStyles(shape, layout, master);
    const behind = allows(layout, 'showMasterSp') ? [layout, master] : [layout];
    return [
      ...drawn(find(slide.root, 'cSld') ?? slide.root, { part: slide, listStylesOf }),
      ...tagged('Layout', allows(slide, 'showMasterSp') ? behind.flatMap(fixedText) : []),
      ...tagged('Notes', slide.related('notesSlide').flatMap(notesOf)),
      ...slide.related('comments').flatMap((part) => this.commentsOf(part)),
    ];
  }

  private templateOf(user: Part | undefined, kind: string): Part | undefined {
    const [part] = user?.related(kind) ?? [];
    if (part && !this.templates.has(part.path)) this.templates.set(part.path, part);
    return part && this.templates.get(part.path);
  }

  private commentsOf(part: Part): string[] {
    const threads = findAll(part.root, 'cm').flatMap((first) => [
      first,
      ...findAll(first, 'reply'),
    ]);
    return threads.map((each) => {
      const plain = child(each, 'text')?.text;
      const author = this.authors.get(attribute(each, 'authorId'))?.attributes.name;
      return comment(plain ? [plain] : drawnText(child(each, 'txBody'), part), author);
    });
  }
}

/** A setting of a slide or layout that is on by default. */
function allows(part: Part | undefined, name: string): boolean {
  const page = part?.root.children.at(-1);
  return isTrue(page?.attributes[name] ?? 'true');
}

function placeholderOf(shape: Element): Element['attributes'] | undefined {
  return child(shape, 'nvSpPr', 'nvPr', 'ph')?.attributes;
}

/** A placeholder matches its layout's by index, and its master's by type. */
function inheritedStyles(shape: Element, layout?: Part, master?: Part): Element[] {
  const own = placeholderOf(shape);
  if (!own) return [];
  const match = (
    template: Part | undefined,
    key: (of: Element['attributes']) => string,
  ): Element | undefined =>
    childrenNamed(find(template?.root, 'spTree'), 'sp').find((each) => {
      const other = placeholderOf(each);
      return other && key(other) === key(own);
    });
  const shapes = [match(layout, ({ idx = '0' }) => idx), match(master, kindOf)];
  return [
    ...shapes.map((each) => child(each, 'txBody', 'lstStyle')),
    child(find(master?.root, 'txStyles'), `${kindOf(own)}Style`),
  ].filter((style) => style !== undefined);
}

function kindOf({ type = 'body' }: Element['attributes']): string {
  if (type === 'title' || type === 'ctrTitle') return 'title';
  return PAGE_PARTS.includes(type) ? type : 'body';
}

/** Text that a layout prints on its slides. A placeholder's is only a prompt. */
function fixedText(template: Part | undefined): string[] {
  if (!template) return [];
  return findAll(template.root, 'sp')
    .filter((shape) => !placeholderOf(shape))
    .flatMap((shape) => drawnText(child(shape, 'txBody'), template));
}

function notesOf(part: Part): string[] {
  return findAll(part.root, 'sp')
    .filter((shape) => !PAGE_PARTS.includes(find(shape, 'ph')?.attributes.type ?? ''))
    .flatMap((shape) => drawn(shape, { part }));
}
