import { setTimeout as delay } from 'node:timers/promises';
import type { BrowserContext, Locator, Page } from 'playwright-core';
import { messageOf } from '../../../../protocol/errors.js';
import type { Machine } from '../../assistant-context.js';
import { ToolError } from '../../tool.js';
import { oneLine } from '../../../text/one-line.js';
import type { Guard } from '../../web/net/guard.js';
import { excerpt } from '../../web/page/excerpt.js';
import { newContext } from './chromium.js';
import { startProxy } from './proxy.js';

const VIEWPORT = { width: 1280, height: 900 };
const ACTION_MS = 10_000;
const NAVIGATION_MS = 30_000;
/** A page has settled once it has made no request for this long, or after the longer time. */
const QUIET_MS = 150;
const MAX_SETTLE_MS = 3000;
const MAX_TABS = 8;
const MAX_NOTES = 5;
const PAGE_CHARS = 8000;
/** A box with no text of its own, and nothing to click. */
const BARE_BOX = /^ *- generic( \[active\])?( \[ref=\w+\])?:?\n/gm;

/** One job's private window. What it shows is the newest of its tabs. */
export class Session {
  private readonly requests = new Set<unknown>();
  private lastRequestAt = 0;
  /** Whether the action under way was approved, and so are the questions that it brings up. */
  isActing = false;

  private constructor(
    private readonly context: BrowserContext,
    /** What happened beside the page since it was last shown. */
    private readonly notes: Set<string>,
  ) {
    context.setDefaultTimeout(ACTION_MS);
    context.setDefaultNavigationTimeout(NAVIGATION_MS);
    context.on('request', (request) => this.requests.add(request));
    const onEnd = (request: unknown): void => {
      this.requests.delete(request);
      this.lastRequestAt = performance.now();
    };
    context.on('requestfinished', onEnd).on('requestfailed', onEnd);
    context.on('dialog', (dialog) => {
      const accepts = this.isActing || dialog.type() === 'beforeunload';
      this.note(`A dialog was ${accepts ? 'accepted' : 'dismissed'}: ${dialog.message()}`);
      (accepts ? dialog.accept() : dialog.dismiss()).catch(() => undefined);
    });
    context.on('page', (page) => {
      page.on('download', () => this.note('A download was refused. fetch_url reads files.'));
      const [oldest, ...others] = context.pages();
      if (others.length >= MAX_TABS) oldest?.close().catch(() => undefined);
    });
  }

  static async open(machine: Machine, guard: Guard): Promise<Session> {
    const notes = new Set<string>();
    const proxy = await startProxy(guard, (host, error) =>
      addNote(notes, error instanceof ToolError ? error.message : `${host}: ${messageOf(error)}`),
    );
    // Chromium would otherwise reach loopback and link-local addresses without the proxy.
    const options = { viewport: VIEWPORT, proxy: { server: proxy.url, bypass: '<-loopback>' } };
    const context = await newContext(machine, options).catch((error: unknown) => {
      proxy.close();
      throw error;
    });
    const session = new Session(context, notes);
    context.once('close', () => proxy.close());
    await context.newPage();
    return session;
  }

  get isOpen(): boolean {
    return this.context.pages().length > 0;
  }

  get page(): Page {
    const page = this.context.pages().at(-1);
    if (!page) throw new ToolError('The page has closed itself. Open it again.');
    return page;
  }

  /** A tab that a link opened has nothing before it but the tab below. */
  async back(): Promise<void> {
    const { page } = this;
    const before = page.url();
    const response = await page.goBack({ waitUntil: 'domcontentloaded' });
    if (response || page.url() !== before) return;
    if (this.context.pages().length > 1) await page.close();
    else this.note('There is no earlier page.');
  }

  async element(ref: string): Promise<Locator> {
    const element = this.page.locator(`aria-ref=${ref}`);
    if ((await element.count().catch(() => 0)) > 0) return element;
    throw new ToolError(`The page has no ${ref} now. Read it again for its refs.`);
  }

  async settle(): Promise<void> {
    const started = performance.now();
    for (let now = started; now - started < MAX_SETTLE_MS; now = performance.now()) {
      const quietSince = Math.max(started, this.lastRequestAt);
      if (this.requests.size === 0 && now - quietSince >= QUIET_MS) return;
      await delay(QUIET_MS / 3);
    }
    // These are streams, which the next action need not wait for.
    this.requests.clear();
  }

  /** The page as a screen reader has it, with a ref on each thing. */
  async read(offset = 0): Promise<string> {
    const { page } = this;
    const tree = `${await page.ariaSnapshot({ mode: 'ai' })}\n`;
    const text = tree.replace(BARE_BOX, '').replace(/^( +)\1/gm, '$1');
    return [
      `Title: ${oneLine(await page.title())}`,
      `URL: ${oneLine(page.url())}`,
      ...this.takeNotes(),
      excerpt(text.trimEnd() || '[The page is empty.]', offset, PAGE_CHARS),
    ].join('\n');
  }

  note(text: string): void {
    addNote(this.notes, text);
  }

  takeNotes(): string[] {
    const notes = [...this.notes];
    this.notes.clear();
    return notes;
  }

  close(): Promise<void> {
    return this.context.close().catch(() => undefined);
  }
}

function addNote(notes: Set<string>, text: string): void {
  if (notes.size < MAX_NOTES) notes.add(`[${oneLine(text)}]`);
}
