import { tableRow } from './format.js';
import { chartLines, OfficeFile, paragraphsOf } from './office.js';
import { find, findAll, type Element } from './xml.js';
import type { Archive } from './zip.js';

const PRESENTATION = 'ppt/presentation.xml';

/** Gives the part that an element's attribute, such as `r:id`, refers to. */
type Follow = (element: Element, attribute: string) => Element;

export function pptxToText(archive: Archive): string {
  const file = new OfficeFile(archive);
  const paths = new Map(file.relationsOf(PRESENTATION).map(({ id, path }) => [id, path]));
  // The parts' names keep the order in which slides were made. This list has the order shown.
  const slides = findAll(find(file.xml(PRESENTATION), 'sldIdLst'), 'sldId');
  if (slides.length === 0) return '[The presentation has no slides.]';

  return slides
    .map(({ attributes }, index) => {
      const path = paths.get(attributes['r:id'] ?? '') ?? '';
      return slideToText(file, path, `Slide ${index + 1} of ${slides.length}`);
    })
    .join('\n\n');
}

function slideToText(file: OfficeFile, path: string, title: string): string {
  const slide = file.xml(path);
  const relations = file.relationsOf(path);
  const follow: Follow = ({ attributes }, attribute) =>
    file.xml(relations.find(({ id }) => id === attributes[attribute])?.path ?? '');
  const partsOf = (wanted: string): Element[] =>
    relations.filter(({ kind }) => kind === wanted).map((relation) => file.xml(relation.path));

  const hidden = ['0', 'false'].includes(find(slide, 'sld')?.attributes.show ?? '');
  const comments = partsOf('comments').flatMap((part) => [
    ...findAll(part, 'text').map(({ text }) => text),
    ...paragraphsOf(part),
  ]);
  return [
    `[${title}${hidden ? ', hidden' : ''}]`,
    ...linesOf(slide, follow),
    ...partsOf('notesSlide').flatMap(notesOf),
    ...comments.map((comment) => `[Comment] ${comment}`),
  ].join('\n');
}

function linesOf(element: Element, follow: Follow): string[] {
  switch (element.name) {
    case 'txBody':
      return paragraphsOf(element);
    case 'tr':
      return [tableRow(findAll(element, 'tc').map((cell) => paragraphsOf(cell).join('\n')))];
    case 'cNvPr':
      return altTextOf(element);
    case 'chart':
      return chartLines(follow(element, 'r:id'));
    // SmartArt keeps its text in a part of its own.
    case 'relIds':
      return paragraphsOf(follow(element, 'r:dm'));
    // The same content twice, for new and for old readers.
    case 'AlternateContent':
      return element.children.slice(0, 1).flatMap((child) => linesOf(child, follow));
    default:
      return element.children.flatMap((child) => linesOf(child, follow));
  }
}

function altTextOf({ attributes: { title, descr } }: Element): string[] {
  const text = [title, descr].filter(Boolean).join(': ');
  return text === '' ? [] : [`[Alt text: ${text}]`];
}

function notesOf(page: Element): string[] {
  const furniture = ['sldNum', 'sldImg', 'hdr', 'ftr', 'dt'];
  return findAll(page, 'sp')
    .filter((shape) => !furniture.includes(find(shape, 'ph')?.attributes.type ?? ''))
    .flatMap(paragraphsOf)
    .map((note) => `[Notes] ${note}`);
}
