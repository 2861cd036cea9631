import { setTimeout as delay } from 'node:timers/promises';
import type { BrowserContext, Page, Request } from 'playwright-core';
import { pageScript } from './document.js';

const POLL_MS = 50;
/** A page has settled once nothing has happened in it for this long. */
const QUIET_MS = 200;
/** A page that turns out to be a file is dropped some time before its download is told of. */
const DOWNLOAD_NOTICE_MS = 700;
/** The longest waits: for a page that is always busy, for its data, and for a new page. */
const BUSY_MS = 4000;
const DATA_MS = 10_000;
export const NAVIGATION_MS = 30_000;

/** Tells when a window has finished what an action began. */
export class Activity {
  private readonly requests = new Set<Request>();
  private lastAt = 0;

  static async watch(context: BrowserContext): Promise<Activity> {
    const activity = new Activity();
    const touch = (): void => activity.touch();
    const onEnd = (request: Request): void => {
      if (activity.requests.delete(request)) touch();
    };
    context.on('request', (request) => {
      const isStream = ['eventsource', 'media'].includes(request.resourceType());
      if (!isStream) activity.requests.add(request);
    });
    context.on('requestfinished', onEnd).on('requestfailed', (request) => {
      onEnd(request);
      if (loadsPage(request) && request.failure()?.errorText === 'net::ERR_ABORTED') {
        activity.lastAt += DOWNLOAD_NOTICE_MS;
      }
    });
    context.on('page', (page) => {
      touch();
      page.on('framenavigated', touch).on('download', touch);
      page.on('websocket', (socket) => (touch(), socket.on('framereceived', touch)));
    });
    await context.addInitScript(pageScript('timers'));
    return activity;
  }

  /** Resolves to whether the page is still loading. */
  async settle(page: () => Page): Promise<boolean> {
    const started = performance.now();
    this.touch();
    for (let now = started; now - started < this.patience(); now = performance.now()) {
      if (this.requests.size > 0 || (await hasTimers(page()))) this.touch();
      else if (now - this.lastAt >= QUIET_MS) return false;
      await delay(POLL_MS);
    }
    // These may never end, so the next action does not wait for them.
    const isLoading = this.patience() > BUSY_MS;
    this.requests.clear();
    return isLoading;
  }

  private touch(): void {
    this.lastAt = Math.max(this.lastAt, performance.now());
  }

  private patience(): number {
    const requests = [...this.requests];
    if (requests.some(loadsPage)) return NAVIGATION_MS;
    const isData = (request: Request): boolean => /^(fetch|xhr)$/.test(request.resourceType());
    return requests.some(isData) ? DATA_MS : BUSY_MS;
  }
}

export function loadsPage(request: Request): boolean {
  try {
    return request.isNavigationRequest() && !request.frame().parentFrame();
  } catch {
    // A new tab's first request has no frame yet.
    return true;
  }
}

/** A page that is too busy to answer, or is being replaced, has not settled either. */
function hasTimers(page: Page): Promise<boolean> {
  const count = page.evaluate<number>('globalThis[Symbol.for("lilith.timers")]?.size');
  return Promise.race([count.then(Boolean, () => true), delay(BUSY_MS, true, { ref: false })]);
}
