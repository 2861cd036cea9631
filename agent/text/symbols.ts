import { codePoint } from 'dingbat-to-unicode';

const SYMBOL_FONT =
  /^(symbol|wingdings(?: ?[23])?|webdings|(?:itc ?)?zapf ?dingbats|monotype sorts)(?: ?mt|[- ]regular)?$/i;
/** Office stores a symbol font's codes either as they are or moved up to U+F000. */
const FONT_CODE = /[!-\u009F\u00A1-\u00FF\uF020-\uF0FF]/g;
/** A code from 128 to 159 may have been saved as the letter that Windows-1252 has there. */
const WINDOWS_LETTERS = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ';
const WINDOWS_LETTER = new RegExp(`[${WINDOWS_LETTERS}]`, 'g');

/** The ticks and crosses that people search for, in place of their rare twins. */
const USUAL: Record<string, string> = {
  '🗸': '✓',
  '🗶': '✗',
  '🗴': '✗',
  '🗹': '☑',
  '🗷': '☒',
  '🗵': '☒',
};

/** The Zapf Dingbats that Unicode had elsewhere. Its block has the rest in the font's order. */
const ZAPF_CODES = '%*+Hlnstuw¨©ª«¬\xAD®¯°±²³´µÕÖ×';
const ZAPF_SIGNS = '☎☛☞★●■▲▼◆◗♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩→↔↕';

function zapfDingbat(code: number): string | undefined {
  if (code <= 0x20 || (code >= 0x7f && code <= 0xa0)) return undefined;
  const inBlock = String.fromCharCode(0x2700 + code - (code < 0x80 ? 0x20 : 0x40));
  return ZAPF_SIGNS[ZAPF_CODES.indexOf(String.fromCharCode(code))] ?? inBlock;
}

export function isSymbolFont(font: string | undefined): boolean {
  return SYMBOL_FONT.test(font ?? '');
}

/** The characters that a reader sees: `m` in the font Symbol is μ, and `ü` in Wingdings is ✓. */
export function inFont(text: string, font: string | undefined): string {
  const family = SYMBOL_FONT.exec(font ?? '')?.[1]?.replace(/ ?(\d)/, ' $1');
  if (!family) return text;
  const glyphAt = (code: number): string | undefined => {
    const glyph = /zapf|sorts/i.test(family) ? zapfDingbat(code) : codePoint(family, code)?.string;
    return glyph && (USUAL[glyph] ?? glyph);
  };
  return text
    .replace(WINDOWS_LETTER, (letter) =>
      glyphAt(0x80) ? String.fromCharCode(0x80 + WINDOWS_LETTERS.indexOf(letter)) : letter,
    )
    .replace(FONT_CODE, (char) => glyphAt(char.charCodeAt(0) & 0xff) ?? char);
}
