import { z } from 'zod';
import { defineTool, type Tool } from '../tool.js';
import type { PageReader } from './page/reader.js';
import type { Searcher } from './search/searcher.js';
import type { WebSettings } from './settings.js';

export type { WebSettings };

const DEFAULT_MAX_CHARS = 8_000;
const DEFAULT_MAX_RESULTS = 5;

/** Call it once a thread: the tools that it returns hold the page cache and the rate limits. */
export function webTools(settings: WebSettings): Tool[] {
  return [webSearch(settings), fetchUrl(settings)];
}

function webSearch(settings: WebSettings): Tool {
  let searcher: Promise<Searcher> | undefined;
  return defineTool({
    name: 'web_search',
    description: 'Search the web. Returns titles, URLs and snippets.',
    effect: 'read',
    input: z.object({
      query: z.string().trim().min(1),
      max_results: z.int().positive().default(DEFAULT_MAX_RESULTS),
    }),

    async run({ query, max_results }, { signal }): Promise<string> {
      searcher ??= import('./search/searcher.js').then(
        ({ Searcher }) => new Searcher(settings.search),
      );
      return (await searcher).search(query, max_results, signal);
    },
  });
}

function fetchUrl(settings: WebSettings): Tool {
  let reader: Promise<PageReader> | undefined;
  return defineTool({
    name: 'fetch_url',
    description: "Read a web page's main text as Markdown, or a PDF, document or JSON at a URL.",
    effect: 'read',
    input: z.object({
      url: z.string(),
      offset: z.int().nonnegative().default(0).describe('Characters to skip'),
      max_chars: z.int().positive().default(DEFAULT_MAX_CHARS),
      full: z.boolean().default(false).describe('The whole page, if the main text lacks something'),
      encoding: z.string().optional().describe('Only for garbled text, e.g. gbk'),
    }),

    async run({ max_chars, ...request }, { signal }): Promise<string> {
      reader ??= import('./page/reader.js').then(({ PageReader }) => new PageReader(settings));
      return (await reader).read({ ...request, maxChars: max_chars }, signal);
    },
  });
}
