import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { decode } from '../../decode.js';
import { htmlToMarkdown } from '../../html/page.js';
import { named } from './blocks.js';
import { asBuffer } from './format.js';
import { attribute, find, findAll, indexBy, parseXml, type Element } from './xml.js';
import type { Archive } from './zip.js';

const MEDIA = /\.(png|jpe?g|gif|webp|otf|ttf|woff2?|mp[34]|m4[av]|ogg|webm)$/i;
/** XHTML may close any element as `<a/>`, which HTML would leave open to the end of the chapter. */
const SELF_CLOSED = /<(?!(?:br|hr|img|link|meta|col|input)\b)([\w:]+)((?:\s[^<>]*)?)\/>/g;
const STYLESHEET = /<link\s[^<>]*>/g;
const PICTURE = /<(?:img|(?:svg:)?image)\s[^<>]*>/g;
/** Stands for the book's root, so that links resolve to paths inside it. */
const ROOT = 'https://book.invalid/';

export async function epubToText(archive: Archive): Promise<string> {
  const parts = archive.unpack((path) => !MEDIA.test(path));
  const read = (path: string): Promise<string> =>
    decode(asBuffer(parts.get(path) ?? new Uint8Array()), { isMarkup: true });

  const container = parseXml(await read('META-INF/container.xml'));
  const packagePath = attribute(find(container, 'rootfile'), 'full-path') ?? '';
  const book = parseXml(await read(packagePath));
  const items = indexBy(findAll(book, 'item'), 'id');
  const paths = findAll(book, 'itemref').map((entry) =>
    resolve(packagePath, attribute(items.get(attribute(entry, 'idref')), 'href')),
  );
  if (paths.length === 0) throw new Error('Its list of chapters is missing or empty.');
  const encrypted = findAll(parseXml(await read('META-INF/encryption.xml')), 'CipherReference');
  if (encrypted.some((each) => paths.includes(resolve('', attribute(each, 'URI'))))) {
    throw new Error('It is protected by DRM.');
  }

  const sections = [titleLines(book).join('\n')];
  for (const [index, path] of paths.entries()) {
    const heading = `[Section ${index + 1} of ${paths.length}: ${path}]`;
    const absent = archive.has(path)
      ? named('Image', '', path)
      : '[The section is missing from the file.]';
    sections.push(`${heading}\n${parts.has(path) ? await chapter(path, read) : absent}`.trimEnd());
  }
  return sections.filter(Boolean).join('\n\n');
}

function titleLines(book: Element): string[] {
  const fields = { Title: 'title', Author: 'creator', Publisher: 'publisher', Date: 'date' };
  return Object.entries(fields).flatMap(([label, name]) =>
    findAll(find(book, 'metadata'), name).map(({ text }) => named(label, text)),
  );
}

async function chapter(path: string, read: (path: string) => Promise<string>): Promise<string> {
  const source = await read(path);
  const sheets = (source.match(STYLESHEET) ?? []).filter(
    (tag) => valueIn(tag, 'rel') === 'stylesheet',
  );
  // Books often raise, strike or hide text by a class.
  const styles = await Promise.all(sheets.map((tag) => read(resolve(path, valueIn(tag, 'href')))));
  const html = source
    .replace(SELF_CLOSED, '<$1$2></$1>')
    .replace(PICTURE, (tag) => {
      const file = resolve(path, valueIn(tag, 'src') ?? valueIn(tag, 'href'));
      return named('Image', valueIn(tag, 'alt'), file);
    })
    .replace(/<(\/?)(?:svg:)?svg\b/g, '<$1div')
    .replace('</head>', () => `<style>${styles.join('\n').replaceAll('<', '')}</style></head>`);
  return htmlToMarkdown(html, ROOT + encodeURI(path)).replaceAll(`](${ROOT}`, '](');
}

/** The path in the book of an address, or nothing for one outside it. */
function resolve(from: string, address = ''): string {
  if (/^[a-z]+:/i.test(address)) return '';
  return posix.resolve('/', posix.dirname(from), unescape(address)).slice(1).normalize();
}

function valueIn(tag: string, name: string): string | undefined {
  return new RegExp(`[\\s:]${name}\\s*=\\s*(["'])(.*?)\\1`, 's').exec(tag)?.[2];
}
