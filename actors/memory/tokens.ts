/** Costs are in quarters of a token: about one for an ASCII character, and four for a Chinese one. */
const QUARTERS = 4;
const FIRST_WIDE_CODE = 0x2e80;

function quartersOf(code: number): number {
  if (code < 0x80) return 1;
  return code < FIRST_WIDE_CODE ? 2 : QUARTERS;
}

/** An estimate, since the memory serves any model and has no tokenizer. */
export function countTokens(text: string): number {
  let quarters = 0;
  for (let index = 0; index < text.length; index++) quarters += quartersOf(text.charCodeAt(index));
  return Math.ceil(quarters / QUARTERS);
}

/** Cuts a text into chunks that add up to it, between words where it can. */
export function splitByTokens(text: string, maxTokens: number, maxChars: number): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length;) {
    const end = endOfChunk(text, start, maxTokens * QUARTERS, maxChars);
    chunks.push(text.slice(start, end));
    start = end;
  }
  return chunks;
}

const BREAK = /[\s。！？；，]/;

function endOfChunk(text: string, start: number, maxQuarters: number, maxChars: number): number {
  let end = start;
  let afterBreak = start;
  for (let quarters = 0; end < text.length;) {
    const width = (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    quarters += width * quartersOf(text.charCodeAt(end));
    const isFull = quarters > maxQuarters || end + width - start > maxChars;
    if (isFull && end > start) return afterBreak > (start + end) / 2 ? afterBreak : end;
    if (BREAK.test(text.charAt(end))) afterBreak = end + 1;
    end += width;
  }
  return end;
}
