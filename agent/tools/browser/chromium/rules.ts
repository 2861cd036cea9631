// What a window may not ask for when nobody is there to approve. The rules are checked in Chromium
// itself: the proxy cannot see into HTTPS, and Playwright's routes miss redirects.
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Browser, CDPSession } from 'playwright-core';
import { isAnswerAddress } from '../../web/answer-keys.js';
import { MAX_BODY_MIB } from '../../web/net/transfer.js';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
/** A new page's first request can be heard of before the page is. */
const NEW_PAGE_MS = 250;
/** A page can still make requests while it closes. */
const CLOSING_MS = 30_000;

export interface RuledWindow {
  isAttended: boolean;
  /** Those of its open pages. */
  origins(): string[];
  note(text: string): void;
  noteAnswers(url: string): void;
}

interface PausedRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
}

export class Rules {
  /** By user agent, which is all that tells whose a request is. */
  private readonly windows = new Map<string, RuledWindow>();

  private constructor(private readonly userAgent: string) {}

  static async enforce(browser: Browser): Promise<Rules> {
    const devtools = await browser.newBrowserCDPSession();
    const rules = new Rules((await devtools.send('Browser.getVersion')).userAgent);
    devtools.on('Fetch.requestPaused', ({ requestId, request }) => {
      void rules.allows(request).then((isAllowed) =>
        isAllowed
          ? devtools.send('Fetch.continueRequest', { requestId })
          : // Any other reason would replace the page with an error.
            devtools.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' }),
      );
    });
    await devtools.send('Fetch.enable');
    await limitDownloads(devtools);
    return rules;
  }

  /** Returns the user agent that the window must have. */
  add(window: RuledWindow, gone: AbortSignal): string {
    const userAgent = `${this.userAgent} Lilith/${randomBytes(4).toString('hex')}`;
    gone.throwIfAborted();
    this.windows.set(userAgent, window);
    const forget = (): void => void this.windows.delete(userAgent);
    gone.addEventListener('abort', () => setTimeout(forget, CLOSING_MS).unref());
    return userAgent;
  }

  private async allows({ url, method, headers }: PausedRequest): Promise<boolean> {
    const sent = new Headers(
      Object.entries(headers).filter(([name]) => /^(origin|user-agent)$/i.test(name)),
    );
    const window = this.windows.get(sent.get('user-agent') ?? '');
    // A shared worker has no window's user agent, and so it may be any window's.
    const owners = window ? [window] : [...this.windows.values()];
    if (owners.length > 0 && owners.every(({ isAttended }) => isAttended)) return true;
    if (isAnswerAddress(url)) {
      window?.noteAnswers(url);
      return false;
    }
    if (SAFE_METHODS.includes(method)) return true;

    const { origin } = new URL(url);
    const isOwn = (): boolean => isOwnOrigin(origin, sent.get('origin'), window?.origins() ?? []);
    if (isOwn() || (await delay(NEW_PAGE_MS).then(isOwn))) return true;
    window?.note(`Refused: a ${method} to ${origin}. A page may post only to its own origin.`);
    return false;
  }
}

/** A page may hide that it is the sender, and then no other site's may be open. */
function isOwnOrigin(target: string, sender: string | null, pages: string[]): boolean {
  if (!pages.includes(target)) return false;
  return sender && sender !== 'null' ? sender === target : pages.every((page) => page === target);
}

/** Playwright does not tell how large a download has grown. */
async function limitDownloads(devtools: CDPSession): Promise<void> {
  async function cancel(guid: string): Promise<void> {
    const { browserContextIds } = await devtools.send('Target.getBrowserContexts');
    for (const browserContextId of browserContextIds) {
      void devtools.send('Browser.cancelDownload', { guid, browserContextId });
    }
  }
  devtools.on('Browser.downloadProgress', ({ guid, state, totalBytes, receivedBytes }) => {
    const isTooLarge = Math.max(totalBytes, receivedBytes) > MAX_BODY_MIB * 2 ** 20;
    if (isTooLarge && state === 'inProgress') void cancel(guid);
  });
  await devtools.send('Browser.setDownloadBehavior', { behavior: 'deny', eventsEnabled: true });
}
