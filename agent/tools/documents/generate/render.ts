import { documentToText, type Document } from '../../files/formats/document.js';
import { ToolError } from '../../tool.js';
import { markdownToPage } from './html.js';

const MAX_MARKDOWN_CHARS = 2_000_000;
/** Settings for a site's generator, which are no part of the text. */
const FRONT_MATTER = /^---\n\w[\w-]*:.*\n(?:[^\n]+\n)*?---(?:\n|$)/;

// Markdown can be written to stall a parser, so call these through `runIsolated`.

export async function renderPage(source: string | Document): Promise<string> {
  return markdownToPage(await markdownOf(source));
}

export async function renderWord(source: string | Document): Promise<Uint8Array> {
  return (await import('./word.js')).markdownToWord(await markdownOf(source));
}

async function markdownOf(source: string | Document): Promise<string> {
  const markdown = typeof source === 'string' ? source : await documentToText(source);
  if (markdown.trim() === '') throw new ToolError('The source is empty.');
  if (markdown.length > MAX_MARKDOWN_CHARS) {
    throw new ToolError(`The source is over the limit of ${MAX_MARKDOWN_CHARS} characters.`);
  }
  return markdown.replace(FRONT_MATTER, '');
}
