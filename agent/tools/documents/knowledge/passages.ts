import { basename } from 'node:path';
import { termsOf, wordsOf } from '../../../text/terms.js';
import { normalise } from '../../../text/words.js';
import { UNDECODED } from '../../decode.js';
import { documentToText, type Document } from '../../files/formats/document.js';
import { formatOf } from '../../files/formats/format.js';
import { ToolError } from '../../tool.js';
import { splitText } from '../chunks/split.js';
import type { Passage } from './store.js';

const MAX_TEXT_CHARS = 10_000_000;
/** A result shows a passage whole. */
const MAX_WHOLE_CHARS = 20_000;
const SPLITTING = { strategy: 'heading', size: 900, overlap: 100 } as const;
const PAGE_MARK = /^\[Page (\d+) of \d+\]$/gm;
/** A few may be the text's own. */
const MAX_UNDECODED_SHARE = 0.01;

export interface PassageRequest {
  document: Document;
  isSplit: boolean;
}

/** Parses untrusted bytes, so call it through `runIsolated`. */
export async function passagesOf({ document, isSplit }: PassageRequest): Promise<Passage[]> {
  const text = await documentToText(document);
  const isPdf = formatOf(document) === 'pdf';
  const fault = faultOf(text, isPdf, isSplit);
  if (fault) throw new ToolError(`${document.name} ${fault}`);

  const chunks = isSplit ? splitText(text, SPLITTING) : [{ text, start: 0, line: 1 }];
  const marks = isPdf ? [...text.matchAll(PAGE_MARK)] : [];
  const title = basename(document.member || document.name).replace(/\.\w+$/, '');
  return chunks.map(({ text, start, line }) => {
    const page = marks.findLast(({ index }) => index <= start)?.[1];
    const terms = termsIn(start === 0 ? `${title}\n${text}` : text);
    return {
      text: text.trim(),
      terms: ` ${terms.join(' ')} `,
      line,
      page: Number(page) || undefined,
    };
  });
}

export function termsIn(text: string): string[] {
  return termsOf(wordsOf(normalise(text)));
}

function faultOf(text: string, isPdf: boolean, isSplit: boolean): string | undefined {
  if (text.trim() === '') return 'is empty.';
  if (isPdf && text.startsWith('[This PDF has')) {
    return 'has no text layer. Read it with ocr, and add that text as a file.';
  }
  if (text.length > MAX_TEXT_CHARS) return `has over ${MAX_TEXT_CHARS} characters.`;
  if (!isSplit && text.length > MAX_WHOLE_CHARS) {
    return `has over ${MAX_WHOLE_CHARS} characters, so it needs chunk=true.`;
  }
  if (!isPdf && text.split(UNDECODED).length - 1 > text.length * MAX_UNDECODED_SHARE) {
    return 'is not in UTF-8. Give its encoding, such as gbk or windows-1252.';
  }
  return undefined;
}
