import { z } from 'zod';
import { oneLine } from '../../text/one-line.js';
import type { Period } from '../dates.js';
import { ToolError } from '../tool.js';
import { Text } from '../web/net/service.js';
import type { SourceSettings } from './settings.js';
import { endpointAt, Source, type Parameters } from './source.js';

const ADDRESS = 'https://{language}.wikipedia.org';
const MAX_REVISIONS_A_REQUEST = 500;

const Refusal = z.object({ error: z.object({ code: Text, info: Text }).optional() });

const SearchReply = z.object({
  query: z.object({
    searchinfo: z.object({ totalhits: z.number(), suggestion: Text }).optional(),
    search: z.array(z.object({ title: z.string(), snippet: Text })),
  }),
});

const ParseReply = z.object({
  parse: z.object({ title: z.string(), revid: z.number().optional(), text: Text, wikitext: Text }),
});

const Revision = z.object({
  revid: z.number(),
  timestamp: z.string(),
  user: Text,
  comment: Text,
  size: z.number().optional(),
  minor: z.boolean().catch(false),
  tags: z.array(z.string()).catch([]),
});
export type Revision = z.infer<typeof Revision>;

const History = z.object({
  title: z.string(),
  missing: z.boolean().optional(),
  invalid: z.boolean().optional(),
  revisions: z.array(Revision).default([]),
});

const RevisionsReply = z.object({
  continue: z.object({ rvcontinue: z.string() }).optional(),
  query: z.object({ pages: z.tuple([History]) }),
});

export interface Article {
  language: string;
  title: string;
  revision?: number;
}

/** The requests that Lilith makes of MediaWiki's API. */
export class MediaWiki {
  private readonly source: Source;

  constructor(private readonly settings: SourceSettings) {
    this.source = new Source('Wikipedia', settings);
  }

  async search(
    { language, title }: Article,
    page: { offset: number; limit: number },
    signal: AbortSignal,
  ): Promise<z.infer<typeof SearchReply>['query']> {
    const search = { list: 'search', srsearch: title, sroffset: page.offset, srlimit: page.limit };
    return (await this.ask(language, { action: 'query', ...search }, SearchReply, signal)).query;
  }

  /** The current text, or that of a revision. */
  async parse(
    { language, title, revision }: Article,
    prop: 'text' | 'wikitext',
    signal: AbortSignal,
  ): Promise<z.infer<typeof ParseReply>['parse']> {
    const page = revision ? { oldid: revision } : { page: title, redirects: 1 };
    const shape = { prop: `${prop}|revid`, disableeditsection: 1, disabletoc: 1 };
    const parameters = { action: 'parse', ...page, ...shape };
    return (await this.ask(language, parameters, ParseReply, signal)).parse;
  }

  /** Newest first, and at most `limit`. */
  async revisions(
    { language, title }: Article,
    { first, last, limit }: Partial<Period> & { limit: number },
    signal: AbortSignal,
  ): Promise<{ title: string; revisions: Revision[]; isWhole: boolean }> {
    const parameters = {
      action: 'query',
      prop: 'revisions',
      titles: title,
      // A Chinese title is found in either script.
      converttitles: 1,
      redirects: 1,
      rvprop: 'ids|timestamp|user|comment|size|flags|tags',
      rvdir: 'older',
      rvstart: last,
      rvend: first,
      rvlimit: Math.min(limit, MAX_REVISIONS_A_REQUEST),
    };
    const revisions: Revision[] = [];
    let rvcontinue: string | undefined;
    for (;;) {
      const reply = await this.ask(language, { ...parameters, rvcontinue }, RevisionsReply, signal);
      const [page] = reply.query.pages;
      if (page.missing || page.invalid) throw noSuchArticle();
      revisions.push(...page.revisions);
      rvcontinue = reply.continue?.rvcontinue;
      if (!rvcontinue || revisions.length >= limit || page.revisions.length === 0) {
        return { title: page.title, revisions, isWhole: !rvcontinue };
      }
    }
  }

  private async ask<Reply>(
    language: string,
    parameters: Parameters,
    schema: z.ZodType<Reply>,
    signal: AbortSignal,
  ): Promise<Reply> {
    const address = (this.settings.url ?? ADDRESS).replaceAll('{language}', language);
    const format = { format: 'json', formatversion: 2 };
    const endpoint = endpointAt(address, '/w/api.php');
    const reply = await this.source.get(endpoint, { ...format, ...parameters }, signal);

    // Its errors come with the status 200.
    const { error } = this.source.read(reply, Refusal);
    if (error?.code === 'missingtitle' || error?.code === 'invalidtitle') throw noSuchArticle();
    if (error) throw new ToolError(`Wikipedia refused the request: ${oneLine(error.info)}`);
    return this.source.read(reply, schema);
  }
}

function noSuchArticle(): ToolError {
  return new ToolError('Wikipedia has no article with that title. Find it with action "search".');
}
