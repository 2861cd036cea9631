import { z } from 'zod';
import type { AssistantContext } from '../assistant-context.js';
import { refuseFolder } from '../files/index.js';
import { NEEDS_SCRIPTS } from '../html/notes.js';
import { lazy } from '../lazy.js';
import { optionalCount, optionalText } from '../schemas.js';
import { defineTool, type Tool, type ToolContext } from '../tool.js';
import { flaggingBlocks } from './answer-keys.js';
import { followLink } from './links.js';
import type { Destination } from './page/save.js';
import type { WebSettings } from './settings.js';

export type { WebSettings };

const DEFAULT_MAX_CHARS = 8_000;
const DEFAULT_MAX_RESULTS = 5;

const PageInput = z.object({
  url: z.string(),
  find: optionalText.describe('Show only the places with this text'),
  save_as: optionalText.describe('Save the download at this path, for code and file tools'),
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
  const fetch = fetchUrl(settings, {
    input: PageInput,
    destinationOf: (path, { workspace }) => ({ workspace, path }),
    shortensLinks: true,
  });
  return [webSearch(settings, 'searchOrSuspend'), fetch].map(flaggingBlocks);
}

/**
 * A person's own work measures nothing. They may read about GAIA as about anything else, and when
 * search is down the model tells them so, or finds another way.
 */
export function assistantWebTools(settings: WebSettings): Tool[] {
  const unblocked = { ...settings, blocksAnswers: false };
  const fetch = fetchUrl(unblocked, {
    input: AssistantPageInput,
    destinationOf: (path, context) => (context as AssistantContext).resolvePath(path),
    // Its links are passed on to a person, who could not follow a short one.
    shortensLinks: false,
  });
  return [webSearch(unblocked, 'search'), fetch];
}

function webSearch(settings: WebSettings, method: 'search' | 'searchOrSuspend'): Tool {
  const searcher = lazy(
    async () =>
      new (await import('./search/searcher.js')).Searcher(settings.search, settings.blocksAnswers),
  );
  return defineTool({
    name: 'web_search',
    description: 'Search the web. Returns titles, dates, URLs and snippets.',
    effect: 'read',
    // Only its end tells a slow search from an outage.
    mustFinish: true,
    input: z.object({
      query: z.string().trim().min(1),
      max_results: z.int().positive().default(DEFAULT_MAX_RESULTS),
      from: optionalText.describe('YYYY[-MM[-DD]]'),
      to: optionalText,
      site: optionalText,
      language: optionalText,
      country: optionalText,
      page: optionalCount,
    }),

    async run(request, context): Promise<string> {
      return (await searcher())[method](request, context);
    },
  });
}

interface FetchOptions {
  input: z.ZodType<AssistantPageInput>;
  destinationOf: (path: string, context: ToolContext) => Destination;
  shortensLinks: boolean;
}

function fetchUrl(settings: WebSettings, options: FetchOptions): Tool {
  const { input, destinationOf, shortensLinks } = options;
  const reader = lazy(async () => new (await import('./page/reader.js')).PageReader(settings));
  return defineTool({
    name: 'fetch_url',
    description: "Read a web page's main text as Markdown, or a PDF, document or JSON at a URL.",
    // A file is replaced whole or not at all, so a download that a crash cut off can run again.
    effect: 'read',
    changesFiles: ({ save_as }) => Boolean(save_as),
    input,

    needs({ url, save_as }, job) {
      if (!save_as) return {};
      refuseFolder(save_as, job);
      // An agent that may only read the web must not gain a way to write the user's files unasked.
      const risk = {
        action: `download to ${save_as}`,
        detail: url,
        reason: 'It writes a file from the web.',
      };
      return { writes: [save_as], preview: `The download of ${url}`, risk };
    },

    async run({ max_chars, max_length, save_as, ...request }, context): Promise<string> {
      const { signal } = context;
      const url = followLink(request.url, context);
      const pages = await reader();
      const saved = save_as && (await pages.save(url, destinationOf(save_as, context), signal));
      if (saved) return request.find ? `${saved} For find, call again without save_as.` : saved;

      const links = shortensLinks ? context : undefined;
      const maxChars = max_length ?? max_chars;
      const text = await pages.read({ ...request, url, maxChars, links }, signal);
      const canRender = text.startsWith(NEEDS_SCRIPTS) && context.isOffered?.('browser');
      const advised = canRender ? text.replace(NEEDS_SCRIPTS, '$& [Open it with browser.]') : text;
      // The model has not yet seen the address that an abbreviation stands for.
      return request.url.trim().startsWith('~') ? `[${url}]\n${advised}` : advised;
    },
  });
}
