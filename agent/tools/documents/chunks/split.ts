export const STRATEGIES = ['paragraph', 'heading', 'sentence'] as const;

export interface Splitting {
  strategy: (typeof STRATEGIES)[number];
  /** The most characters in a chunk, its overlap included. At least 4. */
  size: number;
  /** At most half the size. */
  overlap: number;
}

export interface Chunk {
  text: string;
  start: number;
  /** The line that it starts on, from 1. */
  line: number;
}

// A chunk may end after a match.
const PARAGRAPH = /\n[ \t\r\u3000]*\n[\r\n]*/g;
const SENTENCE =
  /(?<!\b(?:Mrs?|Ms|Dr|Prof|St|Fig|vs|al|e\.g|i\.e|[A-Z]))[.!?]["'”’)\]]*\s+|[。！？]+[”’」』）]*\s*|\n\s*\n/g;
const LINE = /\n/g;
const WORD = /[\s，、；：]+/g;

/** The best place to end comes first. */
const ENDINGS = {
  paragraph: [PARAGRAPH, SENTENCE, LINE, WORD],
  heading: [PARAGRAPH, SENTENCE, LINE, WORD],
  sentence: [SENTENCE, LINE, WORD],
};

const HEADING = /^( {0,3}#{1,6}\s|\s*第[\d一二三四五六七八九十百千零〇两]+[章节節篇](\s|$))/;
const UNDERLINE = /^ {0,3}(={2,}|-{2,})\s*$/;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;

/** Every character is in a chunk, in order. Only the overlap is there twice. */
export function splitText(text: string, splitting: Splitting): Chunk[] {
  const { strategy, size, overlap } = splitting;
  const sectionEnds = [...(strategy === 'heading' ? headingsOf(text) : []), text.length];
  const chunks: Chunk[] = [];
  let done = 0;
  let previous = { start: 0, line: 1 };

  for (const sectionEnd of sectionEnds) {
    let start = done;
    while (done < sectionEnd) {
      const limit = start + size;
      const end = limit >= sectionEnd ? sectionEnd : bestEnd(text, done, limit, ENDINGS[strategy]);
      const line = previous.line + (text.slice(previous.start, start).match(LINE)?.length ?? 0);
      chunks.push({ text: text.slice(start, end), start, line });
      previous = { start, line };
      start = bestStart(text, Math.max(end - overlap, done), end);
      done = end;
    }
  }
  return chunks;
}

function bestEnd(text: string, from: number, limit: number, endings: RegExp[]): number {
  for (const ending of endings) {
    // One more character shows whether a match, such as a closing quotation, goes on.
    const end = endsOf(ending, text, from, limit + 1).findLast((place) => place <= limit);
    if (end !== undefined) return end;
  }
  return splitsPair(text, limit) ? limit - 1 : limit;
}

/** An overlap starts with a whole sentence or word, where it holds one. */
function bestStart(text: string, from: number, end: number): number {
  for (const ending of [SENTENCE, WORD]) {
    const start = endsOf(ending, text, from, end).find((place) => place < end);
    if (start !== undefined) return start;
  }
  return splitsPair(text, from) ? from + 1 : from;
}

function endsOf(ending: RegExp, text: string, from: number, to: number): number[] {
  const matches = text.slice(from, to).matchAll(ending);
  return Array.from(matches, (match) => from + match.index + match[0].length);
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** Where each heading starts. One that directly follows another stays with it. */
function headingsOf(text: string): number[] {
  const lines = text.split('\n');
  const starts: number[] = [];
  let start = 0;
  let openFence: string | undefined;
  let hasBody = false;

  lines.forEach((line, index) => {
    const fence = FENCE.exec(line)?.[1];
    const isBlank = line.trim() === '';
    const isUnderlined = !isBlank && !fence && UNDERLINE.test(lines[index + 1] ?? '');
    if (openFence) {
      if (fence?.startsWith(openFence)) openFence = undefined;
    } else if (HEADING.test(line) || isUnderlined) {
      if (hasBody) starts.push(start);
      hasBody = false;
    } else if (!isBlank && !UNDERLINE.test(line)) {
      openFence = fence;
      hasBody = true;
    }
    start += line.length + 1;
  });
  return starts;
}
