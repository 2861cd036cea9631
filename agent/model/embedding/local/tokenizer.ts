// Byte-level BPE, for a vocabulary whose ids are in the order of its merges. It needs no table of
// merges, which takes a general tokenizer over a second to load.

/** From the model's tokenizer.json. */
const SPECIAL = { start: 179_934, end: 179_938 };
const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const UPPER = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`;
const LOWER = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;
const CLITIC = "(?:'(?:[sStTmMdD]|[rRvV][eE]|[lL]{2}))?";
const SPACE = String.raw`\p{White_Space}`;
const PIECE = new RegExp(
  [
    `${LEAD}${UPPER}*${LOWER}+${CLITIC}`,
    `${LEAD}${UPPER}+${LOWER}*${CLITIC}`,
    String.raw`\p{N}{1,3}| ?[^${SPACE}\p{L}\p{N}]+[\r\n/]*`,
    String.raw`${SPACE}*[\r\n]+|${SPACE}+(?![^${SPACE}])|${SPACE}+`,
  ].join('|'),
  'gu',
);
/** Merging takes the square of a piece's length, and no word is this long. */
const MAX_PIECE_BYTES = 256;

/** A vocabulary spells each byte as a visible character: itself, or else the next from U+0100. */
const BYTE_LETTERS = ((): string[] => {
  let spare = 0x100;
  const isVisible = (byte: number): boolean => /[!-~¡-¬®-ÿ]/.test(String.fromCharCode(byte));
  return Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(isVisible(byte) ? byte : spare++),
  );
})();

/** The tokens of a tokenizer.json, a line each, in the order of their ids. */
export function vocabularyOf(json: string): string {
  const { model } = JSON.parse(json) as { model: { vocab: Record<string, number> } };
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token;
  return tokens.join('\n');
}

export class Tokenizer {
  private readonly ids = new Map<string, number>();

  constructor(vocabulary: string) {
    vocabulary.split('\n').forEach((token, id) => this.ids.set(token, id));
  }

  /** Of a text that is too long it keeps both ends. The name of a special token is plain text. */
  encode(text: string, maxTokens: number): number[] {
    const tokens: number[] = [];
    for (const [piece] of text.matchAll(PIECE)) {
      const letters = Array.from(Buffer.from(piece), (byte) => BYTE_LETTERS[byte]!);
      while (letters.length > 0) tokens.push(...this.merge(letters.splice(0, MAX_PIECE_BYTES)));
    }
    const room = maxTokens - 2;
    tokens.splice(room >> 1, tokens.length - room);
    return [SPECIAL.start, ...tokens, SPECIAL.end];
  }

  private merge(parts: string[]): number[] {
    const whole = this.ids.get(parts.join(''));
    if (whole !== undefined) return [whole];
    const rankAt = (index: number): number =>
      (index + 1 < parts.length ? this.ids.get(parts[index]! + parts[index + 1]!) : undefined) ??
      Infinity;
    const ranks = parts.map((_, index) => rankAt(index));
    for (let best; (best = Math.min(...ranks)) < Infinity;) {
      const index = ranks.indexOf(best);
      parts.splice(index, 2, parts[index]! + parts[index + 1]!);
      ranks.splice(index, 2, rankAt(index));
      if (index > 0) ranks[index - 1] = rankAt(index - 1);
    }
    return parts.flatMap((part) => this.ids.get(part) ?? []);
  }
}
