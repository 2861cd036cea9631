import { oneLine } from '../../text/one-line.js';
import { ToolError } from '../tool.js';
import { noteLinks, shortenLinks, type LinkContext } from '../web/links.js';
import { partAt, textOfPart } from '../web/page/excerpt.js';
import { findIn } from '../web/page/find.js';
import { textOfDownload } from '../web/page/reader.js';
import type { Snapshot } from './messages.js';
import type { Request } from './request.js';

const DEFAULT_MAX_CHARS = 8000;
const MAX_URL_CHARS = 2000;
/** How much of what has not changed is shown before what has. */
const LEAD_CHARS = 500;
const NO_TEXT = '[The page has no text.]';

/** The whole page as Markdown, by the reader that fetch_url uses. */
export async function textOf({ html, url }: Snapshot, signal: AbortSignal): Promise<string> {
  if (!/>[^<]*[^<\s]|<img/.test(html)) return NO_TEXT;
  const page = {
    url: url.startsWith('http') ? url : 'http://localhost/',
    bytes: Buffer.from(`<!doctype html><body>${html}`),
    contentType: 'text/html; charset=utf-8',
    disposition: '',
  };
  const reading = { full: true, rendered: true, encoding: 'utf-8' };
  return textOfDownload({ ...page, ...reading }, signal).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    return `[The page cannot be shown as text. ${oneLine(error.message)}]`;
  });
}

export function headOf({ title, url, notes }: Snapshot): string {
  const lines = [`Title: ${oneLine(title)}`, `URL: ${oneLine(url, MAX_URL_CHARS)}`];
  return [...lines, ...notes.map((note) => `[${note}]`)].join('\n');
}

/** Chooses what part of a window's page to show. */
export class PageView {
  private last: { visit: number; text: string } | undefined;

  /** With `history`, links are shortened. */
  show(snapshot: Snapshot, whole: string, request: Request, history: LinkContext = {}): string {
    const { url, visit } = snapshot;
    const shortens = history.earlierTexts && url.startsWith('http');
    const page = shortens ? shortenLinks(whole, url.replace(/#.*/, '')) : { text: whole };
    const { text } = page;
    const maxChars = request.max_chars || DEFAULT_MAX_CHARS;
    const notes = [...snapshot.notes];
    const isAnAction = !['open', 'read'].includes(request.action);
    const before = isAnAction && this.last?.visit === visit ? this.last.text : undefined;
    this.last = { visit, text };

    let { offset = 0 } = request;
    if (before === text && notes.length === 0) notes.push("The page's text has not changed.");
    if (offset >= text.length) {
      notes.push(`The page has only ${text.length} characters, so this is its start.`);
      offset = 0;
    } else if (before && before !== text && !offset && !request.find && text.length > maxChars) {
      // What a scroll or a "more" button adds would lie past the end of the first part.
      const change = firstDifference(before, text);
      if (change > maxChars / 2) offset = text.lastIndexOf('\n', change - LEAD_CHARS) + 1;
      if (change - offset > maxChars / 2) offset = Math.max(change - LEAD_CHARS, 0);
      if (offset > 0) notes.push(`The first ${offset} characters are as they were.`);
    }
    const { shown, footer } = request.find
      ? findIn(text, request.find, { offset, maxChars })
      : partAt(text, offset, maxChars);
    const body = noteLinks(shown, page, history);
    const more = footer?.replace(/\]$/, ' Use the action read.]');
    return `${headOf({ ...snapshot, notes })}\n\n${textOfPart({ shown: body, footer: more })}`;
  }
}

function firstDifference(one: string, other: string): number {
  let index = 0;
  while (index < one.length && one[index] === other[index]) index++;
  return index;
}
