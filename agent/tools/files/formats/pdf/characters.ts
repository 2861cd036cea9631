// An East Asian font may only name its two character maps: one from a PDF's codes to glyph numbers,
// and one from those to Unicode. unpdf ships neither. But where the codes are Unicode already, any
// pair of maps that undo each other gives the text.
import { inFont } from '../../../../text/symbols.js';

/** Such as UniGB-UCS2-H or UniJIS-UTF16-V. */
const FROM_UNICODE = /^Uni(GB|CNS|JIS|KS)-(?:UCS2|UTF16)-/;
const TO_UNICODE = new Map([
  ['GB', 'Adobe-GB1-UCS2'],
  ['CNS', 'Adobe-CNS1-UCS2'],
  ['JIS', 'Adobe-Japan1-UCS2'],
  ['KS', 'Adobe-Korea1-UCS2'],
]);

const CODE_SPACE = '1 begincodespacerange <0000> <ffff> endcodespacerange';
// ASCII keeps its true glyph numbers, from 1, so that its narrower widths are found.
const TO_GLYPHS = `${CODE_SPACE} 2 begincidrange <0020> <007e> 1 <00a0> <ffff> 160 endcidrange`;
const FROM_GLYPHS = `${CODE_SPACE} 2 beginbfrange <0001> <005f> <0020> <00a0> <ffff> <00a0> endbfrange`;
const RADICAL = /[\u2e80-\u2fd5]/g;
/** Unicode's normal form knows the traditional radicals. These are each other one and its character. */
const PAIRS =
  '⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟';
/** Ligatures, Arabic letter forms and odd spaces, which nobody would type in a search. */
const PRESENTATION_FORM = /[\u00a0\u00b5\u2000-\u200a\u202f\u2126\ufb00-\ufdff\ufe70-\ufefc]/g;
/** Symbol has no Latin letters, so these are its own codes. */
const SYMBOL_CODE = /[a-z\uf020-\uf0ff]/gi;
/** What stands in for Symbol on Linux. */
const SYMBOL_COPY = /^Standard ?Sym(L|bols ?(L|PS))/i;
const UNMAPPED = /[\p{Cc}\p{Co}\ufffd]/gu;

export const UNKNOWN_CHARACTER = '[?]';

/** Stands in for the character maps that one PDF asks for. */
export class CharacterMaps {
  /** Whether a font needed a map that cannot be made up. PDF.js then skips its text silently. */
  anyMissing = false;
  private readonly inverses = new Set<string | undefined>();

  get(name: string): Uint8Array | undefined {
    const collection = FROM_UNICODE.exec(name)?.[1];
    if (collection) {
      this.inverses.add(TO_UNICODE.get(collection));
      return new TextEncoder().encode(TO_GLYPHS);
    }
    if (this.inverses.has(name)) return new TextEncoder().encode(FROM_GLYPHS);
    this.anyMissing = true;
    return undefined;
  }
}

/** A font draws a radical and its character alike, so a PDF from Chromium often names the radical. */
function withoutRadicals(text: string): string {
  return text.replace(RADICAL, (radical) => {
    const index = PAIRS.indexOf(radical);
    return index < 0 ? radical.normalize('NFKC') : PAIRS.charAt(index + 1);
  });
}

function inOwnFont(text: string, font: string): string {
  // LibreOffice draws both Symbol and Wingdings with this font, so only Word's bullet is certain.
  if (font === 'OpenSymbol') return text.replace('\uf0b7', '•');
  if (/ding(bat)?s/i.test(font)) return inFont(text, font);
  return text.replace(SYMBOL_CODE, (code) =>
    inFont(code, SYMBOL_COPY.test(font) ? 'Symbol' : font),
  );
}

/** What a glyph shows, given what the PDF says that it stands for. */
export function characterOf(unicode: string, font: string): string {
  if (/^[\t\n\r]$/.test(unicode)) return ' ';
  const shown = inOwnFont(unicode, font);
  return withoutRadicals(shown)
    .replace(PRESENTATION_FORM, (form) => form.normalize('NFKC'))
    .replaceAll('\u00ad', '-')
    .replace(/\p{Cf}/gu, '')
    .replace(UNMAPPED, UNKNOWN_CHARACTER);
}
