// The browser tool. It drives Chromium, whose every request passes the address guard.
import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import type { Risk } from '../../../../protocol/approvals.js';
import type { JobContext } from '../../../../protocol/job-context.js';
import { oneLine } from '../../../text/one-line.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { ToolError, type RequiredAccess } from '../../tool.js';
import { isPublicAddress } from '../../web/net/address.js';
import { Guard, parseModelUrl } from '../../web/net/guard.js';
import { picturePath, savePicture } from '../picture.js';
import { explainBrowserError } from './chromium.js';
import { actsOnPage, argumentOf, requireArguments, type Request } from './request.js';
import { Session } from './session.js';

const MAX_LABEL_CHARS = 200;
const FIRST_ERROR_STATUS = 400;
const MAX_SESSIONS = 8;
const IDLE_MS = 60 * 60_000;
const TIME_LIMIT_MS = 60_000;
const NO_PAGE =
  'No page is open. A page, with its cookies and what was typed, is lost when Lilith restarts or after an idle hour. Use the action open.';

/** The action is the site alone, so that the wider approval covers that site. */
async function riskOfActing(request: Request, session: Session): Promise<Risk> {
  const { action, ref, text = '', key, submit } = request;
  const { page } = session;
  const element = ref ? await session.element(ref) : undefined;
  if (!element && (await page.evaluate('document.activeElement?.tagName')) === 'IFRAME') {
    throw new ToolError('The focus is inside a frame, so give a ref.');
  }
  const handle = await element?.elementHandle();
  let frame = (await handle?.ownerFrame()) ?? page.mainFrame();
  await handle?.dispose();
  // A frame with no address of its own belongs to the page that holds it.
  while (!frame.url().startsWith('http')) {
    const parent = frame.parentFrame();
    if (!parent) throw new ToolError('This is no web page. Open one first.');
    frame = parent;
  }

  const label = oneLine((await element?.innerText().catch(() => '')) ?? '', MAX_LABEL_CHARS);
  const name =
    label || (await element?.getAttribute('aria-label')) || (await element?.getAttribute('name'));
  const words = [
    action,
    action === 'type' ? JSON.stringify(text) : key,
    ref && `${action === 'click' ? '' : 'in '}${JSON.stringify(oneLine(name ?? ref))}`,
    submit && 'and submit',
    `at ${frame.url()}`,
  ];
  const { origin } = new URL(frame.url());
  return {
    action: `act on pages of ${origin}`,
    reason: 'It may send or change something on that site.',
    detail: words.filter(Boolean).join(' '),
    wider: `any click, text or key on any page of ${origin}`,
  };
}

async function perform(
  request: Request,
  session: Session,
  context: AssistantContext,
): Promise<string> {
  if (request.action === 'read') return session.read(request.offset);
  if (request.action === 'screenshot') {
    return savePicture(await session.page.screenshot(), request.path, context);
  }
  await change(request, session);
  await session.settle();
  return session.read();
}

async function change(request: Request, session: Session): Promise<void> {
  const { action, ref } = request;
  if (action === 'open') return open(argumentOf(request, 'url'), session);
  if (action === 'back') return session.back();
  if (!ref) return session.page.keyboard.press(argumentOf(request, 'key'));

  const element = await session.element(ref);
  if (action === 'click') return element.click();
  if (action === 'press') return element.press(argumentOf(request, 'key'));
  const text = argumentOf(request, 'text');
  const isMenu = (await element.locator('option').count()) > 0;
  await (isMenu ? element.selectOption(text) : element.fill(text));
  if (request.submit) await element.press('Enter');
}

async function open(url: string, session: Session): Promise<void> {
  session.takeNotes();
  const { href } = parseModelUrl(url);
  const response = await session.page
    .goto(href, { waitUntil: 'domcontentloaded' })
    .catch(async (error: unknown) => {
      // Chromium goes on to its error page, which would interrupt the next navigation.
      await session.settle();
      throw error;
    });
  const status = response?.status() ?? 0;
  if (status >= FIRST_ERROR_STATUS) session.note(`The server answered HTTP ${status}.`);
}

/** The pages of this thread's jobs. */
export class Browser {
  private readonly guard: Guard;
  private readonly sessions = new LRUCache<string, Session>({
    max: MAX_SESSIONS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (session) => void session.close(),
  });

  constructor(
    private readonly machine: Machine,
    allowHosts: string[],
  ) {
    this.guard = new Guard(allowHosts, isPublicAddress);
  }

  async needs(request: Request, job: JobContext): Promise<RequiredAccess> {
    requireArguments(request);
    if (request.action === 'open') parseModelUrl(argumentOf(request, 'url'));
    if (request.action === 'open' || request.action === 'close') return {};
    const session = this.sessionAt(job);
    if (request.action === 'screenshot') {
      return { writes: [picturePath(request.path, job.folder)] };
    }
    if (!actsOnPage(request)) return {};
    return { risk: await this.inTime(job, session, riskOfActing(request, session)) };
  }

  async run(request: Request, context: AssistantContext): Promise<string> {
    const { job, signal } = context;
    const key = keyOf(job);
    if (request.action === 'close') {
      return this.sessions.delete(key) ? 'Closed the browser.' : 'No page was open.';
    }
    if (request.action === 'open' && !this.sessions.get(key)?.isOpen) {
      this.sessions.set(key, await Session.open(this.machine, this.guard));
    }
    signal.throwIfAborted();
    const session = this.sessionAt(job);
    return this.inTime(job, session, this.perform(request, session, context), signal);
  }

  private async perform(
    request: Request,
    session: Session,
    context: AssistantContext,
  ): Promise<string> {
    if (!actsOnPage(request)) return perform(request, session, context);
    const { action, detail } = await riskOfActing(request, session);
    if (action !== context.approved?.action) {
      throw new ToolError('The page moved to another site while it waited. Read it again.');
    }
    if (detail !== context.approved.detail) {
      throw new ToolError('The page changed while it waited, so nothing was done. Read it again.');
    }
    session.isActing = true;
    return perform(request, session, context).finally(() => (session.isActing = false));
  }

  /** Only closing a page stops what is under way in it, such as a script that never ends. */
  private async inTime<Result>(
    job: JobContext,
    session: Session,
    work: Promise<Result>,
    cancel?: AbortSignal,
  ): Promise<Result> {
    const done = new AbortController();
    const deadline = AbortSignal.timeout(TIME_LIMIT_MS);
    const stop = AbortSignal.any(cancel ? [cancel, deadline] : [deadline]);
    const stopped = once(stop, 'abort', { signal: done.signal }).then(() => {
      this.sessions.delete(keyOf(job));
      throw new ToolError('The page did not answer, and was closed.');
    });
    try {
      return await Promise.race([work, stopped]);
    } catch (error) {
      cancel?.throwIfAborted();
      const { message } = explainBrowserError(error);
      throw new ToolError([message, ...session.takeNotes()].join('\n'));
    } finally {
      done.abort();
    }
  }

  private sessionAt(job: JobContext): Session {
    const session = this.sessions.get(keyOf(job));
    if (!session?.isOpen) throw new ToolError(NO_PAGE);
    return session;
  }
}

/** A chat's turns and their sub-agents share a page. */
function keyOf({ user, origin }: JobContext): string {
  return JSON.stringify([user, origin.kind, origin.id]);
}
