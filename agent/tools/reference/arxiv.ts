import { bundled } from '../../bundle.js';
import { oneLine } from '../../text/one-line.js';
import { dayOf, digitsOf, rangeOf } from '../dates.js';
import { runIsolated } from '../isolation/isolate.js';
import { ToolError, type ToolContext } from '../tool.js';
import { withoutAnswers } from '../web/answer-keys.js';
import type { Feed, Paper } from './arxiv-feed.js';
import type { ArxivInput } from './index.js';
import type { SourceSettings } from './settings.js';
import { authorLine, countLine, endpointAt, Source, type Parameters } from './source.js';

const ADDRESS = 'https://export.arxiv.org';
const FEED = bundled('arxiv-feed');
const DEFAULT_RESULTS = 5;
const MAX_RESULTS = 50;
const MAX_ABSTRACT_CHARS = 3_000;
const MAX_LISTED_ABSTRACT_CHARS = 400;

const ID =
  /^(?:arxiv: ?|(?:https?:\/\/)?(?:www\.)?arxiv\.org\/(?:abs|pdf)\/)?((?:\d{4}\.\d{4,5}|[a-z.-]{2,20}\/\d{7})(?:v\d+)?)(?:\.pdf)?$/i;
const FIELD = /\b(ti|au|abs|co|jr|cat|rn|all|submittedDate):\S/;
const OPERATOR = /^(AND|OR|ANDNOT)$/;
/** arXiv does not index these, so a search that demands one finds nothing. */
const STOP_WORD = /^(an?|and|are|as|at|be|by|for|in|is|it|not|of|on|or|that|the|this|to|with)$/i;
const EARLIEST = '1991-01-01T00:00';
const LATEST = '2999-12-31T23:59';

export class Arxiv {
  private readonly source: Source;

  constructor(private readonly settings: SourceSettings) {
    this.source = new Source('arXiv', settings);
  }

  async search(input: ArxivInput, { signal, warn }: ToolContext): Promise<string> {
    const { offset = 0 } = input;
    const count = Math.min(input.max_results || DEFAULT_RESULTS, MAX_RESULTS);
    const parameters = { ...selectionOf(input), start: offset, max_results: count };
    const { total, papers } = await this.feed(parameters, signal);

    const abstractChars = papers.length === 1 ? MAX_ABSTRACT_CHARS : MAX_LISTED_ABSTRACT_CHARS;
    const results = papers.map((paper, index) => ({
      url: paper.id,
      text: `${offset + index + 1}. ${formatPaper(paper, abstractChars)}`,
    }));
    const found = papers.length === 0 && offset === 0 ? 0 : total;
    return [countLine(found, offset, papers.length), ...withoutAnswers(results, warn)].join('\n\n');
  }

  private async feed(parameters: Parameters, signal: AbortSignal): Promise<Feed> {
    const endpoint = endpointAt(this.settings.url ?? ADDRESS, '/api/query');
    const reply = await this.source.get(endpoint, parameters, signal);
    const job = { module: FEED, name: 'readFeed', input: reply.text };
    const feed = reply.text.includes('<feed')
      ? await runIsolated<Feed | undefined>(job, signal)
      : undefined;

    const error = feed?.papers.find(({ id }) => id.includes('/api/errors'));
    if (error) throw new ToolError(`arXiv refused the query: ${oneLine(error.summary)}`);
    if (!feed || reply.status !== 200) throw this.source.failure(reply);
    return feed;
  }
}

function selectionOf({ query, from, to }: ArxivInput): Parameters {
  const id = ID.exec(query)?.[1];
  if (id) return { id_list: id };
  const terms = FIELD.test(query) ? query : allOf(query);
  if (!from && !to) return { search_query: terms };
  const { first = EARLIEST, last = LATEST } = rangeOf(from, to);
  return { search_query: `(${terms}) AND submittedDate:[${minuteOf(first)} TO ${minuteOf(last)}]` };
}

/** Left as they are, plain words would match a paper that has any one of them. */
function allOf(query: string): string {
  const terms: string[] = [];
  let operator = 'AND';
  for (const word of query.match(/"[^"]+"|[\p{L}\p{N}][\p{L}\p{M}\p{N}.'-]*/gu) ?? []) {
    if (OPERATOR.test(word)) operator = word;
    if (OPERATOR.test(word) || STOP_WORD.test(word)) continue;
    terms.push(terms.length === 0 ? `all:${word}` : `${operator} all:${word}`);
    operator = 'AND';
  }
  if (terms.length === 0) throw new ToolError('The query has no word to search for.');
  return terms.join(' ');
}

function minuteOf(time: string): string {
  return digitsOf(time).slice(0, 'YYYYMMDDhhmm'.length);
}

function formatPaper(paper: Paper, abstractChars: number): string {
  const { title, id, authors, published, updated, categories, notes, summary } = paper;
  const revised = updated > published ? `, revised ${dayOf(updated)}` : '';
  const facts = [`Submitted ${dayOf(published)}${revised}`, categories.join(' '), ...notes];
  return [
    oneLine(title),
    oneLine(`${id} (PDF: ${id.replace('/abs/', '/pdf/')})`),
    authorLine(authors),
    oneLine(facts.filter(Boolean).join(' | ')),
    oneLine(summary, abstractChars),
  ].join('\n');
}
