// In RTF, the font decides what a byte means.
import iconv from 'iconv-lite';
import { inFont, isSymbolFont } from '../../../text/symbols.js';
import { findGroups, valueOf, type Group } from './rtf-syntax.js';

const WESTERN = 1252;
const MAC_ROMAN = 10000;
/** The code page of each `\fcharset`. */
const CODE_PAGES: Record<number, number> = {
  0: WESTERN,
  77: MAC_ROMAN,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
  254: 437,
  255: 850,
};
const ENCODINGS: Record<number, string> = { [MAC_ROMAN]: 'macintosh', 65001: 'utf8' };

interface Font {
  name: string;
  codePage?: number;
}

export class Fonts {
  private readonly fonts = new Map<number | undefined, Font>();
  private readonly codePage: number;
  private readonly defaultFont?: number;

  constructor(root: Group) {
    const platform = Object.entries({ mac: MAC_ROMAN, pc: 437, pca: 850 }).find(([word]) =>
      valueOf(root, word),
    );
    this.codePage = valueOf(root, 'ansicpg') || (platform?.[1] ?? WESTERN);
    this.defaultFont = valueOf(root, 'deff');

    // Each font has a group of its own, or they all share one.
    const items = findGroups(root, 'fonttbl')
      .flatMap((list) => list.items)
      .flatMap((item) =>
        typeof item !== 'string' && 'items' in item && !item.isOptional ? item.items : [item],
      );
    let font: Font = { name: '' };
    for (const item of items) {
      if (typeof item === 'string') font.name = (font.name + item).replace(/;.*/, '').trim();
      else if ('items' in item) continue;
      else if (item.word === 'f') this.fonts.set(item.value, (font = { name: '' }));
      else if (item.word === 'fcharset') font.codePage ??= CODE_PAGES[item.value ?? 0];
      else if (item.word === 'cpg') font.codePage = item.value;
    }
  }

  decode(bytes: string, number = this.defaultFont): string {
    const { name, codePage = this.codePage } = this.fonts.get(number) ?? {};
    if (isSymbolFont(name)) return inFont(bytes, name);
    if (!/[\x80-\xFF]/.test(bytes)) return bytes;
    return iconv.decode(Buffer.from(bytes, 'latin1'), ENCODINGS[codePage] ?? `cp${codePage}`);
  }

  /** The character of `\uN`. A private code belongs to the font. */
  character(code: number, number = this.defaultFont): string {
    const text = String.fromCharCode(code);
    return text >= '\uF000' ? inFont(text, this.fonts.get(number)?.name) : text;
  }
}
