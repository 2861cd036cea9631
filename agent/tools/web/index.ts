import { z } from 'zod';
import { lazy } from '../lazy.js';
import { defineTool, type Tool } from '../tool.js';
import { flaggingBlocks } from './answer-keys.js';
import type { WebSettings } from './settings.js';

export type { WebSettings };

const DEFAULT_MAX_CHARS = 8_000;
const DEFAULT_MAX_RESULTS = 5;

const PageInput = z.object({
  url: z.string(),
  offset: z.int().nonnegative().default(0).describe('Characters to skip'),
  max_chars: z.int().positive().default(DEFAULT_MAX_CHARS),
  full: z.boolean().default(false).describe('The whole page, if the main text lacks something'),
  encoding: z.string().optional().describe('Only for garbled text, e.g. gbk'),
});

const AssistantPageInput = PageInput.extend({
  selector: z.string().trim().optional().describe('CSS selector of the parts to read'),
  max_length: z.int().positive().optional().describe('The same as max_chars'),
});
type AssistantPageInput = z.infer<typeof AssistantPageInput>;

/** Call it once a thread: the tools that it returns hold the page cache and the rate limits. */
export function webTools(settings: WebSettings): Tool[] {
  return [webSearch(settings, 'searchOrSuspend'), fetchUrl(settings, PageInput)].map(
    flaggingBlocks,
  );
}

/**
 * A person's own work measures nothing. They may read about GAIA as about anything else, and when
 * search is down the model tells them so, or finds another way.
 */
export function assistantWebTools(settings: WebSettings): Tool[] {
  const unblocked = { ...settings, blocksAnswers: false };
  return [webSearch(unblocked, 'search'), fetchUrl(unblocked, AssistantPageInput)];
}

function webSearch(settings: WebSettings, method: 'search' | 'searchOrSuspend'): Tool {
  const searcher = lazy(
    async () =>
      new (await import('./search/searcher.js')).Searcher(settings.search, settings.blocksAnswers),
  );
  return defineTool({
    name: 'web_search',
    description: 'Search the web. Returns titles, URLs and snippets.',
    effect: 'read',
    // Only its end tells a slow search from an outage.
    mustFinish: true,
    input: z.object({
      query: z.string().trim().min(1),
      max_results: z.int().positive().default(DEFAULT_MAX_RESULTS),
    }),

    async run({ query, max_results }, context): Promise<string> {
      return (await searcher())[method](query, max_results, context);
    },
  });
}

function fetchUrl(settings: WebSettings, input: z.ZodType<AssistantPageInput>): Tool {
  const reader = lazy(async () => new (await import('./page/reader.js')).PageReader(settings));
  return defineTool({
    name: 'fetch_url',
    description: "Read a web page's main text as Markdown, or a PDF, document or JSON at a URL.",
    effect: 'read',
    input,

    async run({ max_chars, max_length, ...request }, { signal }): Promise<string> {
      return (await reader()).read({ ...request, maxChars: max_length ?? max_chars }, signal);
    },
  });
}
