import { messageOf } from '../../../protocol/errors.js';
import { oneLine } from '../../text/one-line.js';
import type { Program } from '../media/settings.js';
import { ToolError, type ToolContext } from '../tool.js';
import { followLink } from '../web/links.js';
import { parseModelUrl, type Guard } from '../web/net/guard.js';
import { Connection } from './connection.js';
import type { Calls, Intent, Snapshot } from './messages.js';
import { startProxy } from './proxy.js';
import { actsOnPage, type Request } from './request.js';

/** Room for a slow page and then a slow download. */
const TIME_LIMIT_MS = 100_000;
const MAX_FAILURES = 5;
const SHOWN_REF = /\[ref=(?:f\d+)?e(\d{1,9})\]/g;
const NO_PAGE =
  'No page is open. A page, with its cookies and what was typed, is lost when Lilith restarts. Use the action open.';
const LOST =
  'The browser was restarted, so its cookies, its history and what was typed or chosen are lost.';

export interface WindowSettings {
  chromium: Program;
  guard: Guard;
  isAttended: boolean;
}

/** A thread's end of one private window. It opens on first use, and again if it was lost. */
export class BrowserWindow {
  private connection: Connection | undefined;
  private closeProxy: (() => void) | undefined;
  /** Why the proxy failed the page's requests since the last call. */
  private readonly failures = new Set<string>();

  constructor(
    private readonly settings: WindowSettings,
    /** The page that the model was last shown, here or before a restart. Empty if unknown. */
    public lastUrl?: string,
  ) {}

  get isOpen(): boolean {
    return this.connection?.isOpen ?? false;
  }

  /** A lost page is opened again. It may differ, so input that was meant for it is not given. */
  async perform(asked: Request, context: ToolContext): Promise<Snapshot> {
    const { signal } = context;
    const isLost = !this.isOpen && this.lastUrl !== undefined;
    const url = this.pageToOpen(asked, context);
    const notes = isLost ? [LOST] : [];
    if (url === undefined && !this.isOpen && !this.lastUrl) {
      this.lastUrl = undefined;
      throw new ToolError([...notes, NO_PAGE].join(' '));
    }

    let request = url === undefined ? asked : { ...asked, action: 'open' as const, url };
    if (isLost && this.lastUrl) {
      notes.push(
        `It was on ${this.lastUrl}${url === undefined ? ' and has opened it again' : ''}.`,
      );
      request = { action: 'open', url: url ?? this.lastUrl };
    }
    if (request.action !== asked.action && !['read', 'screenshot'].includes(asked.action)) {
      notes.push(`The ${asked.action} was not done. Check the page and its refs first.`);
    }
    if (!this.isOpen) await this.open(context);
    if (request.action === 'open') this.failures.clear();
    const snapshot = await this.call('perform', request, signal).catch((error: unknown) => {
      if (!(error instanceof ToolError)) throw error;
      throw new ToolError([error.message, ...notes, ...this.takeFailures()].join('\n'));
    });
    if (snapshot.url.startsWith('http')) this.lastUrl = snapshot.url;
    return { ...snapshot, notes: [...notes, ...snapshot.notes, ...this.takeFailures()] };
  }

  intentOf(request: Request, signal: AbortSignal = new AbortController().signal): Promise<Intent> {
    return this.call('intentOf', request, signal);
  }

  async screenshot(request: Request, signal: AbortSignal): Promise<Buffer> {
    return Buffer.from(await this.call('screenshot', request, signal), 'base64');
  }

  /** As the model asked, so that nothing counts as lost. */
  dismiss(): string {
    const { isOpen } = this;
    this.close();
    this.lastUrl = undefined;
    return isOpen ? 'Closed the browser.' : 'No page was open.';
  }

  close(): void {
    this.connection?.close();
    this.closeProxy?.();
  }

  /** Models also send a link's address with a click, which must not leave the page first. */
  private pageToOpen(request: Request, context: ToolContext): string | undefined {
    const { action, url } = request;
    if (!url || (this.isOpen && (actsOnPage(request) || action === 'back'))) return undefined;
    const { href } = parseModelUrl(followLink(url, context));
    return action !== 'open' && href === this.lastUrl ? undefined : href;
  }

  private async open({ signal, earlierTexts }: ToolContext): Promise<void> {
    const { chromium, guard, isAttended } = this.settings;
    const lastRef = (earlierTexts?.() ?? [])
      .flatMap((text) => [...text.matchAll(SHOWN_REF)])
      .reduce((last, [, number]) => Math.max(last, Number(number)), 0);
    this.close();
    const proxy = await startProxy(guard, (host, error) => {
      const failure = error instanceof ToolError ? error.message : `${host}: ${messageOf(error)}`;
      if (this.failures.size < MAX_FAILURES) this.failures.add(oneLine(failure));
    });
    this.closeProxy = () => proxy.close();
    try {
      this.connection = await Connection.open(chromium);
      // It may wait for another task's window to close, so it has no time limit.
      await this.connection.call('start', { proxy: proxy.url, isAttended, lastRef }, signal);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private async call<Name extends 'perform' | 'intentOf' | 'screenshot'>(
    name: Name,
    request: Parameters<Calls[Name]>[0],
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    const deadline = AbortSignal.timeout(TIME_LIMIT_MS);
    const connection = this.connection as Connection;
    try {
      return await connection.call(name, request, AbortSignal.any([signal, deadline]));
    } catch (error) {
      if (signal.aborted || !deadline.aborted) throw error;
      this.dismiss();
      throw new ToolError('The page did not answer, and was closed with its cookies.');
    }
  }

  private takeFailures(): string[] {
    const failures = [...this.failures];
    this.failures.clear();
    return failures;
  }
}
