// An East Asian font may only name its two character maps: one from a PDF's codes to glyph numbers,
// and one from those to Unicode. unpdf ships neither. But where the codes are Unicode already, any
// pair of maps that undo each other gives the text.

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
