import { z } from 'zod';
import { lazy } from '../lazy.js';
import { optionalCount, optionalText } from '../schemas.js';
import { defineTool, type Tool } from '../tool.js';
import { flaggingBlocks } from '../web/answer-keys.js';
import type { ReferenceSettings, SourceSettings } from './settings.js';

const WikipediaInput = z.object({
  action: z.enum(['search', 'read', 'source', 'history']),
  query: z.string().trim().min(1).describe('Search words, or a title'),
  date: optionalText.describe('As of YYYY[-MM[-DD]]'),
  since: optionalText.describe('Start of history'),
  language: optionalText.describe('e.g. de'),
  find: optionalText,
  offset: optionalCount,
});
export type WikipediaInput = z.infer<typeof WikipediaInput>;

const WaybackInput = z.object({
  url: z.string(),
  date: optionalText.describe('YYYY[-MM[-DD]]'),
  find: optionalText,
  offset: optionalCount,
  full: z.boolean().optional(),
});
export type WaybackInput = z.infer<typeof WaybackInput>;

const Listing = {
  from: optionalText.describe('YYYY[-MM[-DD]]'),
  to: optionalText,
  max_results: optionalCount,
  offset: optionalCount,
};

const ArxivInput = z.object({
  query: z
    .string()
    .trim()
    .min(1)
    .describe('Words, an id, or fields: au:X AND ti:"Y" AND cat:cs.AI'),
  ...Listing,
});
export type ArxivInput = z.infer<typeof ArxivInput>;

const CrossrefInput = z.object({
  query: optionalText.describe('Words or a DOI'),
  author: optionalText,
  journal: optionalText.describe('ISSN or exact title'),
  type: optionalText.describe('e.g. journal-article'),
  ...Listing,
});
export type CrossrefInput = z.infer<typeof CrossrefInput>;

/** Call it once a thread: the tools that it returns hold the page caches. */
export function referenceTools(settings: ReferenceSettings): Tool[] {
  return [
    wikipedia(settings.wikipedia),
    wayback(settings.wayback, settings.waybackIndex),
    arxivSearch(settings.arxiv),
    crossrefSearch(settings.crossref),
  ].map(flaggingBlocks);
}

function wikipedia(settings: SourceSettings): Tool {
  const client = lazy(async () => new (await import('./wikipedia.js')).Wikipedia(settings));
  return defineTool({
    name: 'wikipedia',
    description:
      'Search Wikipedia, or get an article, its wikitext or its edits, now or in the past.',
    effect: 'read',
    input: WikipediaInput,
    run: async (input, context) => (await client()).run(input, context),
  });
}

function wayback(settings: SourceSettings, index: SourceSettings): Tool {
  const client = lazy(async () => new (await import('./wayback.js')).Wayback(settings, index));
  return defineTool({
    name: 'wayback',
    description: "Read the Wayback Machine's copy of a URL nearest to a date.",
    effect: 'read',
    input: WaybackInput,
    run: async (input, context) => (await client()).read(input, context),
  });
}

function arxivSearch(settings: SourceSettings): Tool {
  const client = lazy(async () => new (await import('./arxiv.js')).Arxiv(settings));
  return defineTool({
    name: 'arxiv_search',
    description: 'Search arXiv. Dates are of first submission.',
    effect: 'read',
    input: ArxivInput,
    run: async (input, context) => (await client()).search(input, context),
  });
}

function crossrefSearch(settings: SourceSettings): Tool {
  const client = lazy(async () => new (await import('./crossref.js')).Crossref(settings));
  return defineTool({
    name: 'crossref_search',
    description: 'Find published papers and books. To count them, give filters and no query.',
    effect: 'read',
    input: CrossrefInput,
    run: async (input, context) => (await client()).search(input, context),
  });
}
