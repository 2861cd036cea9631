import { stat } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrowserContext, Download, Page } from 'playwright-core';
import { oneLine } from '../../../text/one-line.js';
import { ToolError } from '../../tool.js';
import { isAnswerAddress } from '../../web/answer-keys.js';
import { MAX_BODY_MIB } from '../../web/net/transfer.js';
import type { Intent, Snapshot, WindowOptions } from '../messages.js';
import { actsOnPage, type Request } from '../request.js';
import { Activity, loadsPage, NAVIGATION_MS } from './activity.js';
import { isErrorPage, Refs } from './document.js';
import { giveInput, intentOf, NO_UPLOADS, scroll, type Tab } from './input.js';
import { newContext, type Chromium } from './launch.js';

const VIEWPORT = { width: 1280, height: 900 };
const ACTION_MS = 5000;
const DOWNLOAD_MS = 45_000;
const FIRST_ERROR_STATUS = 400;
const MAX_TABS = 8;
const MAX_NOTES = 5;
const MAX_DOWNLOADS = 5;
const SNAPSHOT_ATTEMPTS = 3;
/** How `goto` ends when a download or a rule has left the page as it was. */
const STAYED = /Download is starting|ERR_ABORTED/;

/** One private window. What it shows is the newest of its tabs. */
export class Session {
  private context!: BrowserContext;
  private activity!: Activity;
  private visit = 0;
  /** Whether input is under way, so that a dialog is one that the model asked for. */
  private isActing = false;
  private readonly notes = new Set<string>();
  private readonly blocked = new Set<string>();
  private downloads: Download[] = [];
  private handedOver: Download[] = [];

  private constructor(
    readonly isAttended: boolean,
    private readonly refs: Refs,
  ) {}

  static async open(
    chromium: Chromium,
    { proxy, isAttended, lastRef }: WindowOptions,
    connection: { close: () => void; gone: AbortSignal },
  ): Promise<Session> {
    const session = new Session(isAttended, new Refs(lastRef));
    const context = await newContext(
      chromium,
      {
        viewport: VIEWPORT,
        // Chromium would otherwise reach loopback and link-local addresses without the proxy.
        proxy: { server: proxy, bypass: '<-loopback>' },
        userAgent: chromium.rules.add(session, connection.gone),
        acceptDownloads: !isAttended,
        serviceWorkers: isAttended ? 'allow' : 'block',
      },
      connection.gone,
    );
    session.context = context;
    session.activity = await Activity.watch(context);
    context.setDefaultTimeout(ACTION_MS);
    context.setDefaultNavigationTimeout(NAVIGATION_MS);
    context.on('page', (page) => session.watch(page.once('crash', connection.close)));
    context.on('response', (response) => {
      if (response.status() < FIRST_ERROR_STATUS || !loadsPage(response.request())) return;
      session.note(`The server answered HTTP ${response.status()}.`);
    });
    context.on('dialog', (dialog) => {
      const accepts = session.isActing || dialog.type() === 'beforeunload';
      session.note(`A dialog was ${accepts ? 'accepted' : 'dismissed'}: ${dialog.message()}`);
      void (accepts ? dialog.accept() : dialog.dismiss());
    });
    if (!isAttended) await session.refuseForeignSockets();
    await context.newPage();
    return session;
  }

  async perform(request: Request): Promise<Snapshot> {
    for (const download of this.handedOver.splice(0)) void download.delete();
    this.isActing = actsOnPage(request);
    try {
      await this.change(request);
      if (await this.settle()) this.note('The page is still loading. Read it again for more.');
    } finally {
      this.isActing = false;
    }
    const downloads = await this.finishDownloads();
    const page = await this.capture();
    const [notes, blocked] = [[...this.notes], [...this.blocked]];
    this.notes.clear();
    this.blocked.clear();
    return { ...page, visit: this.visit, notes, blocked, downloads };
  }

  intentOf(request: Request): Promise<Intent> {
    return intentOf(this.tab, request);
  }

  async screenshot({ ref }: Request): Promise<string> {
    if (ref) await (await this.refs.elementAt(this.page, ref)).scrollIntoViewIfNeeded();
    return (await this.page.screenshot({ timeout: NAVIGATION_MS })).toString('base64');
  }

  origins(): string[] {
    const urls = this.context.pages().map((page) => page.url());
    return urls.filter((url) => url.startsWith('http')).map((url) => new URL(url).origin);
  }

  note(text: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(oneLine(text));
  }

  noteAnswers(url: string): void {
    if (this.blocked.size < MAX_NOTES) this.blocked.add(url);
  }

  private get page(): Page {
    const page = this.context.pages().at(-1);
    if (!page) throw new ToolError('The page has closed itself. Open it again.');
    return page;
  }

  private get tab(): Tab {
    return { page: this.page, refs: this.refs, note: (text) => this.note(text) };
  }

  private watch(page: Page): void {
    page.on('domcontentloaded', () => this.visit++);
    page.on('filechooser', () => this.note(NO_UPLOADS));
    page.on('download', (download) => {
      if (this.isAttended) return this.note('A download was refused. fetch_url reads files.');
      if (this.downloads.length < MAX_DOWNLOADS) return void this.downloads.push(download);
      this.note(`Only ${MAX_DOWNLOADS} downloads are saved at a time.`);
      void download.cancel();
    });
    const [oldest, ...others] = this.context.pages();
    if (others.length >= MAX_TABS) void oldest?.close();
  }

  /** A message on a socket is as good as a post, and the rules do not see sockets. */
  private async refuseForeignSockets(): Promise<void> {
    const isForeign = ({ origin }: URL): boolean =>
      !this.origins().includes(origin.replace(/^ws/, 'http'));
    await this.context.routeWebSocket(
      (url) => isForeign(url) || isAnswerAddress(url.href),
      (socket) => {
        if (isAnswerAddress(socket.url())) this.noteAnswers(socket.url());
        else this.note(`Refused: a WebSocket to ${new URL(socket.url()).host}, another origin.`);
        return socket.close();
      },
    );
  }

  private async change(request: Request): Promise<void> {
    if (request.action === 'open') return this.open(request.url ?? '');
    if (request.action === 'back') return this.back();
    if (request.action === 'scroll') return scroll(this.tab, request);
    if (actsOnPage(request)) return giveInput(this.tab, request, this.isAttended);
  }

  private async open(url: string): Promise<void> {
    this.notes.clear();
    // A tab whose script never ends cannot be sent elsewhere.
    const tab = this.context.pages().at(-1);
    const answer = tab?.evaluate('0').catch(() => 0);
    if ((await Promise.race([answer, delay(ACTION_MS)])) === undefined) {
      await tab?.close();
      await this.context.newPage();
    }
    try {
      await this.page.goto(url, { waitUntil: 'commit' });
    } catch (error) {
      if (STAYED.test(String(error))) return;
      // Chromium goes on to its error page, which would interrupt the next navigation.
      if (String(error).includes('net::')) await this.settle();
      throw error;
    }
  }

  /** A tab that a link opened has nothing before it but the tab below. */
  private async back(): Promise<void> {
    const { page } = this;
    const before = page.url();
    const response = await page.goBack({ waitUntil: 'commit' }).catch((error: unknown) => {
      if (!String(error).includes('ERR_CACHE_MISS')) throw error;
      throw new ToolError('The earlier page was the reply to a form. Go back again, and send it.');
    });
    if (page.url() === 'about:blank' && page.url() !== before) await page.goForward();
    else if (response || page.url() !== before) return;
    if (this.context.pages().length > 1) await page.close();
    else this.note('There is no earlier page.');
  }

  private settle(): Promise<boolean> {
    return this.activity.settle(() => this.page);
  }

  private async capture(): Promise<Pick<Snapshot, 'url' | 'title' | 'html'>> {
    for (let attempt = 1; ; attempt++) {
      const { page } = this;
      try {
        if (isErrorPage(page)) this.note('The page could not be loaded. Go back.');
        return { html: await this.refs.htmlOf(page), title: await page.title(), url: page.url() };
      } catch (error) {
        // The page may have moved on while it was read.
        if (attempt === SNAPSHOT_ATTEMPTS) throw error;
        await this.settle();
      }
    }
  }

  private async finishDownloads(): Promise<Snapshot['downloads']> {
    this.handedOver = this.downloads.splice(0);
    const files = this.handedOver.map(async (download) => {
      const name = download.suggestedFilename();
      const late = delay(DOWNLOAD_MS, undefined, { ref: false });
      const path = await Promise.race([download.path().catch(() => undefined), late]);
      const fits = path && (await stat(path)).size <= MAX_BODY_MIB * 2 ** 20;
      if (fits) return [{ name, path, url: download.url() }];
      void download.cancel();
      const limits = `${MAX_BODY_MIB} MB or ${DOWNLOAD_MS / 1000} seconds`;
      this.note(`The download of ${name} failed, or went past ${limits}.`);
      return [];
    });
    return (await Promise.all(files)).flat();
  }
}
