import { unescape } from 'node:querystring';
import { bundled } from '../../bundle.js';
import { oneLine } from '../../text/one-line.js';
import { rangeOf } from '../dates.js';
import { runIsolated } from '../isolation/isolate.js';
import { ToolError, type ToolContext } from '../tool.js';
import { screened, withoutAnswers } from '../web/answer-keys.js';
import { shownLink } from '../web/links.js';
import { Pages } from '../web/page/pages.js';
import type { WikipediaInput } from './index.js';
import { MediaWiki, type Article, type Revision } from './mediawiki.js';
import type { SourceSettings } from './settings.js';
import { countLine } from './source.js';

const MARKUP = bundled('wiki-markup');
/** It becomes part of a host's name. */
const LANGUAGE = /^(simple|[a-z]{2,3}(-[a-z]{1,10}){0,2})$/;
const ARTICLE_URL =
  /^(?:https?:\/\/)?([a-z-]+)\.(?:m\.)?wikipedia\.org\/(?:w\/index\.php|(?:wiki|zh-\w+)\/([^?#]+))(\?[^#]*)?/i;
const SEARCH_RESULTS = 8;
const MAX_REVISIONS = 2_000;
const MAX_COMMENT_CHARS = 200;

export class Wikipedia {
  private readonly api: MediaWiki;
  private readonly pages = new Pages();

  constructor(settings: SourceSettings) {
    this.api = new MediaWiki(settings);
  }

  run({ offset = 0, find, ...given }: WikipediaInput, context: ToolContext): Promise<string> {
    const input = { ...given, query: shownLink(given.query, context) ?? given.query };
    const article = articleOf(input);
    if (input.action === 'search' && find) throw new ToolError('find needs another action.');
    if (input.action === 'search') return this.search(article, offset, context);
    if (article.title.includes('|')) throw new ToolError('Give one title, without "|".');

    const load = input.action === 'history' ? this.history.bind(this) : this.read.bind(this);
    const part = { offset, find, links: context };
    return this.pages.read(JSON.stringify(input), part, async () => ({
      text: screened(urlOf(article), await load(article, input, context.signal)),
      base: input.action === 'read' ? urlOf(article) : undefined,
    }));
  }

  private async search(
    words: Article,
    offset: number,
    { signal, warn }: ToolContext,
  ): Promise<string> {
    const page = { offset, limit: SEARCH_RESULTS };
    const { search, searchinfo } = await this.api.search(words, page, signal);
    const total = countLine(searchinfo?.totalhits ?? search.length, offset, search.length);
    if (search.length === 0) {
      return `${total} Try ${oneLine(searchinfo?.suggestion ?? '') || 'other words'}.`;
    }
    const input = search.map(({ snippet }) => snippet);
    const snippets = await runIsolated<string[]>(
      { module: MARKUP, name: 'textsOf', input },
      signal,
    );
    const results = search.map(({ title }, index) => ({
      url: urlOf({ ...words, title }),
      text: `${offset + index + 1}. ${oneLine(title)}\n${oneLine(snippets[index] ?? '')}`,
    }));
    return [total, ...withoutAnswers(results, warn)].join('\n\n');
  }

  private async read(
    article: Article,
    { action, date }: WikipediaInput,
    signal: AbortSignal,
  ): Promise<string> {
    const past = date ? await this.revisionAt(article, date, signal) : undefined;
    const revision = past?.revid ?? article.revision;
    const prop = action === 'source' ? 'wikitext' : 'text';
    const page = await this.api.parse({ ...article, revision }, prop, signal);

    const url = urlOf({ ...article, title: page.title });
    const heading = `# ${page.title}\n${revision ? `${url}?oldid=${revision}` : url}`;
    const dated = past ? `${heading}\nThe revision of ${past.timestamp}.` : heading;
    if (prop === 'wikitext') return `${dated}\n\n${page.wikitext}`;

    const job = { module: MARKUP, name: 'articleToMarkdown', input: { html: page.text, url } };
    const caveat = revision ? "\nIts templates are today's." : '';
    return `${dated}${caveat}\n\n${await runIsolated<string>(job, signal)}`;
  }

  private async revisionAt(article: Article, date: string, signal: AbortSignal): Promise<Revision> {
    const range = { ...rangeOf(undefined, date), limit: 1 };
    const { title, revisions } = await this.api.revisions(article, range, signal);
    if (revisions[0]) return revisions[0];
    throw new ToolError(`The article ${title} did not exist yet on ${date}.`);
  }

  private async history(
    article: Article,
    { since, date }: WikipediaInput,
    signal: AbortSignal,
  ): Promise<string> {
    const range = { ...rangeOf(since, date), limit: MAX_REVISIONS };
    const { title, revisions, isWhole } = await this.api.revisions(article, range, signal);
    const span = `from ${range.first ?? 'its creation'} to ${range.last ?? 'now'}`;
    const oldest = revisions.at(-1)?.timestamp;
    const count = `${revisions.length} revisions ${span}.`;
    const start = oldest ? ` The oldest is of ${oldest}.` : '';
    const sequel = `These end with that of ${oldest}: with it as date, the list starts there.`;
    const summary = isWhole
      ? `${title} has ${count}${start}`
      : `${title} has more than ${count} ${sequel}`;
    return [summary, ...revisions.map(formatRevision)].join('\n');
  }
}

function articleOf({ query, language: given }: WikipediaInput): Article {
  const [, inUrl, path, search] = ARTICLE_URL.exec(query) ?? [];
  const language = (inUrl || given || 'en').toLowerCase();
  if (!LANGUAGE.test(language)) {
    throw new ToolError(`"${language}" is not a language code. Use one such as en, de or zh.`);
  }
  if (!inUrl) return { language, title: query };
  const parameters = new URLSearchParams(search);
  const title = path ? unescape(path) : (parameters.get('title') ?? '');
  const revision = Number(parameters.get('oldid')) || undefined;
  return { language, title: title.replaceAll('_', ' '), revision };
}

function urlOf({ language, title }: Article): string {
  const path = encodeURI(title.toWellFormed().replaceAll(' ', '_')).replaceAll('?', '%3F');
  return `https://${language}.wikipedia.org/wiki/${path}`;
}

function formatRevision({ timestamp, revid, user, size, minor, tags, comment }: Revision): string {
  const marks = [minor && 'minor', ...tags].filter(Boolean).join(', ');
  const fields = [timestamp, `id ${revid}`, user, size !== undefined && `${size} bytes`, marks];
  return oneLine([...fields, oneLine(comment, MAX_COMMENT_CHARS)].filter(Boolean).join(' | '));
}
