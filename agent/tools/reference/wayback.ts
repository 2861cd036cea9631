import { z } from 'zod';
import { digitsOf, periodOf, type Period } from '../dates.js';
import { ToolError, type ToolContext } from '../tool.js';
import { refuseAnswerAddress, screened } from '../web/answer-keys.js';
import { followLink } from '../web/links.js';
import { isPublicAddress } from '../web/net/address.js';
import { BadStatus, download, type Download } from '../web/net/download.js';
import { Guard, parseModelUrl } from '../web/net/guard.js';
import { NoTurn } from '../web/net/limiter.js';
import { Pages, type LongText } from '../web/page/pages.js';
import { baseOf, textOfDownload } from '../web/page/reader.js';
import type { WaybackInput } from './index.js';
import type { SourceSettings } from './settings.js';
import { endpointAt, Source } from './source.js';

const INDEX_ADDRESS = 'https://archive.org';
const COPIES_ADDRESS = 'https://web.archive.org';
const COPY_PATH = /\/web\/(\d{14})(?:id_)?\/(https?:.+)/;

const ARCHIVE_URL = /^(?:https?:\/\/)?web\.archive\.org\/web\/(\d{4,14})?[a-z_*]{0,3}\/(.+)/i;

const Availability = z.object({
  archived_snapshots: z.object({
    closest: z.object({ timestamp: z.string().regex(/^\d{14}$/) }).optional(),
  }),
});

export class Wayback {
  private readonly source: Source;
  private readonly index: Source;
  private readonly guard: Guard;
  private readonly pages = new Pages();

  constructor(
    private readonly settings: SourceSettings,
    index: SourceSettings,
  ) {
    this.source = new Source('the Wayback Machine', settings);
    // The archive can do without its index, so that is never waited for.
    this.index = new Source('its index', index, 0);
    this.guard = new Guard(settings.url ? [new URL(settings.url).host] : [], isPublicAddress);
  }

  read({ offset, find, ...given }: WaybackInput, context: ToolContext): Promise<string> {
    const { signal } = context;
    const input = { ...given, url: followLink(given.url, context) };
    const part = { offset, find, full: input.full, links: context };
    return this.pages.read(JSON.stringify(input), part, () => this.load(input, signal));
  }

  private async load({ url, date, full }: WaybackInput, signal: AbortSignal): Promise<LongText> {
    const [, dateInUrl, original = url] = ARCHIVE_URL.exec(url.trim()) ?? [];
    const page = parseModelUrl(original);
    page.hash = '';
    refuseAnswerAddress(page.href);
    const asked = date || dateInUrl;
    const period = asked ? periodOf(asked) : undefined;
    const copy = await this.nearestCopy(page, period, signal);

    // The archive redirects to another copy when the page itself redirected.
    const [, timestamp = copy.timestamp, address = page.href] = COPY_PATH.exec(copy.url) ?? [];
    const text = await textOfDownload({ ...copy, url: address, full: full ?? false }, signal);
    const taken = periodOf(timestamp).first;
    const heading = `[The copy of ${address} taken at ${taken}${relation(taken, period)}.]`;
    const base = URL.canParse(address) ? baseOf({ ...copy, url: address }) : undefined;
    return { text: screened(address, `${heading}\n\n${text}`), base };
  }

  private async nearestCopy(
    page: URL,
    period: Period | undefined,
    signal: AbortSignal,
  ): Promise<Download & { timestamp: string }> {
    const wanted = period && digitsOf(middleOf(period));
    const listed = await this.lookUp(page, wanted, signal).catch((error: unknown) => {
      if (error instanceof ToolError) return undefined;
      throw error;
    });
    // The index often fails, or lists nothing for a page that is there. The archive redirects to it.
    const timestamp = listed ?? wanted ?? digitsOf(new Date().toISOString().replace(/\..*/, ''));
    const copy = await this.fetchCopy(page, timestamp, signal).catch((error: unknown) => {
      const isAbsent = error instanceof BadStatus && error.reply.status === 404;
      throw isAbsent ? noCopyOf(page) : error;
    });
    // Without a redirect, nothing says when a copy was taken whose time was only guessed.
    const isGuess = !listed && (!period || period.first !== period.last);
    if (isGuess && copy.url.includes(`/${timestamp}id_/`)) throw noCopyOf(page);
    return { ...copy, timestamp };
  }

  private async lookUp(
    page: URL,
    timestamp: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const endpoint = endpointAt(this.settings.url ?? INDEX_ADDRESS, '/wayback/available');
    const reply = await this.index.get(endpoint, { url: page.href, timestamp }, signal);
    return this.index.read(reply, Availability).archived_snapshots.closest?.timestamp;
  }

  private fetchCopy(page: URL, timestamp: string, signal: AbortSignal): Promise<Download> {
    const { service, userAgent } = this.source;
    const { origin, pathname } = new URL(this.settings.url ?? COPIES_ADDRESS);
    // `id_` asks for the page as it was, without the archive's toolbar.
    const url = new URL(`${origin}${pathname.replace(/\/$/, '')}/web/${timestamp}id_/${page.href}`);
    const fetch = (): Promise<Download> => download(url, this.guard, signal, userAgent);
    return service.limiter.run(fetch, signal).catch((error: unknown) => {
      if (error instanceof BadStatus) service.heed({ ...error.reply, text: '' });
      throw error instanceof NoTurn ? this.source.busy() : error;
    });
  }
}

function noCopyOf({ href }: URL): ToolError {
  return new ToolError(`The Wayback Machine has no copy of ${href}. Try another form of the URL.`);
}

/** A copy from within the period is nearer to its middle than any from outside. */
function middleOf({ first, last }: Period): string {
  const middle = new Date((Date.parse(first) + Date.parse(last)) / 2);
  return middle.toISOString().replace(/\.\d+/, '');
}

function relation(taken: string, asked: Period | undefined): string {
  if (asked && taken < asked.first) return ', BEFORE the date that you asked for';
  return asked && taken > asked.last ? ', AFTER the date that you asked for' : '';
}
