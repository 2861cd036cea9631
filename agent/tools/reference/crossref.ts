import { unescape } from 'node:querystring';
import { z } from 'zod';
import { oneLine } from '../../text/one-line.js';
import { dayOf, rangeOf } from '../dates.js';
import { ToolError, type ToolContext } from '../tool.js';
import { withoutAnswers } from '../web/answer-keys.js';
import { Text, type ServiceReply } from '../web/net/service.js';
import type { CrossrefInput } from './index.js';
import type { SourceSettings } from './settings.js';
import { authorLine, countLine, endpointAt, Source, type Parameters } from './source.js';

const ADDRESS = 'https://api.crossref.org';
const DEFAULT_RESULTS = 5;
const MAX_RESULTS = 50;
const MAX_OFFSET = 10_000;
const MAX_ABSTRACT_CHARS = 3_000;
const DOI = /^(?:doi: ?|(?:https?:\/\/)?(?:dx\.)?doi\.org\/)?(10\.\d{4,9}\/\S+)$/i;
const ISSN = /^(?:issn:? ?)?(\d{4})-?(\d{3}[\dx])$/i;
const TAG = /<\/?[a-z][^<>]{0,200}>/gi;

const LOOSE_TOTAL =
  'The total takes in any work that matches one of the words. For a true count, use filters alone.';
const ARTICLE_TOTAL = 'The type journal-article also takes in news, editorials and corrections.';

const Texts = z.array(z.string()).catch([]);

const Work = z.object({
  DOI: z.string(),
  title: Texts,
  author: z.array(z.object({ given: Text, family: Text, name: Text })).catch([]),
  issued: z.object({ 'date-parts': z.array(z.array(z.number())) }).catch({ 'date-parts': [] }),
  'container-title': Texts,
  ISSN: Texts,
  volume: Text,
  issue: Text,
  page: Text,
  type: Text,
  publisher: Text,
  'is-referenced-by-count': z.number().optional(),
  abstract: Text,
});
type Work = z.infer<typeof Work>;

const OneWork = z.object({ message: Work });
const Works = z.object({
  message: z.object({ 'total-results': z.number(), items: z.array(Work).default([]) }),
});
/** Without it, each work comes with its whole list of references. */
const LISTED_FIELDS = Object.keys(Work.shape).filter((name) => name !== 'abstract');

export class Crossref {
  private readonly source: Source;

  constructor(private readonly settings: SourceSettings) {
    this.source = new Source('Crossref', settings);
  }

  async search(input: CrossrefInput, context: ToolContext): Promise<string> {
    const { query, author, offset = 0 } = input;
    const doi = DOI.exec(query ?? '')?.[1];
    if (doi) return this.lookUp(unescape(doi), context);

    const filter = filterOf(input);
    if (!query && !author && !filter) throw new ToolError('Give a query, an author or a filter.');
    if (offset > MAX_OFFSET) throw new ToolError(`Crossref lists ${MAX_OFFSET} results at most.`);
    const parameters = {
      'query.bibliographic': query,
      'query.author': author,
      filter,
      rows: Math.min(input.max_results ?? DEFAULT_RESULTS, MAX_RESULTS),
      offset: offset || undefined,
      select: LISTED_FIELDS.join(),
    };
    const reply = await this.get('', parameters, context.signal);
    const { 'total-results': total, items } = this.source.read(reply, Works).message;

    const results = items.map((work, index) => resultOf(work, `${offset + index + 1}. `));
    const heading = `${countLine(total, offset, items.length)} ${caveatOf(input, total)}`.trim();
    return [heading, ...withoutAnswers(results, context.warn)].join('\n\n');
  }

  private async lookUp(doi: string, { signal, warn }: ToolContext): Promise<string> {
    const reply = await this.get(`/${encodeURIComponent(doi.toWellFormed())}`, {}, signal);
    if (reply.status === 404) {
      throw new ToolError(`Crossref does not have ${doi}. Try fetch_url on https://doi.org/${doi}`);
    }
    return withoutAnswers([resultOf(this.source.read(reply, OneWork).message, '')], warn).join();
  }

  private get(path: string, parameters: Parameters, signal: AbortSignal): Promise<ServiceReply> {
    const { url = ADDRESS, contact = '' } = this.settings;
    const endpoint = endpointAt(url, '/works');
    endpoint.pathname += path;
    const mailto = /[^\s<(:]+@[^\s>)]+/.exec(contact)?.[0];
    return this.source.get(endpoint, { ...parameters, mailto }, signal);
  }
}

function filterOf({ journal, type, from, to }: CrossrefInput): string {
  // A comma would start another filter, and there is no way to escape it.
  if (journal?.includes(',')) throw new ToolError('For a title with a comma, give the ISSN.');
  if (type?.includes(',')) throw new ToolError('Give one type.');
  const issn = ISSN.exec(journal ?? '');
  const { first, last } = rangeOf(from, to);
  const filters = [
    issn ? `issn:${issn[1]}-${issn[2]?.toUpperCase()}` : journal && `container-title:${journal}`,
    type && `type:${type.toLowerCase().replace(/[ _]/g, '-')}`,
    first && `from-pub-date:${dayOf(first)}`,
    last && `until-pub-date:${dayOf(last)}`,
  ];
  return filters.filter(Boolean).join();
}

function caveatOf({ query, author, journal, type }: CrossrefInput, total: number): string {
  if (total === 0) return journal ? "The journal's title must be exact: try its ISSN." : '';
  if (query || author) return LOOSE_TOTAL;
  return /article/i.test(type ?? '') ? ARTICLE_TOTAL : '';
}

function resultOf(work: Work, number: string): { url: string; text: string } {
  const url = `https://doi.org/${work.DOI}`;
  const names = work.author.map(({ given, family, name }) => name || `${given} ${family}`.trim());
  const citations = work['is-referenced-by-count'];
  const facts = [
    work.issued['date-parts'][0]?.map((part) => String(part).padStart(2, '0')).join('-'),
    work['container-title'][0] ?? work.publisher,
    work.ISSN[0] && `ISSN ${work.ISSN[0]}`,
    work.volume && `volume ${work.volume}`,
    work.issue && `issue ${work.issue}`,
    work.page && `pages ${work.page}`,
    work.type,
    citations !== undefined && `cited by ${citations}`,
  ];
  const lines = [
    number + oneLine(work.title.join(': ').replace(TAG, '') || '(no title)'),
    oneLine(url),
    authorLine(names),
    oneLine(facts.filter(Boolean).join(' | ')),
    oneLine(work.abstract.replace(TAG, ' '), MAX_ABSTRACT_CHARS),
  ];
  return { url, text: lines.filter(Boolean).join('\n') };
}
