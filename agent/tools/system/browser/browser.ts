import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import type { JobContext } from '../../../../protocol/job-context.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { ToolError, type RequiredAccess } from '../../tool.js';
import { isPublicAddress } from '../../web/net/address.js';
import { Guard, parseModelUrl } from '../../web/net/guard.js';
import { picturePath } from '../picture.js';
import { perform, riskOfActing } from './actions.js';
import { explainBrowserError } from './chromium.js';
import { actsOnPage, argumentOf, requireArguments, type Request } from './request.js';
import { Session } from './session.js';

const MAX_SESSIONS = 8;
const IDLE_MS = 60 * 60_000;
const TIME_LIMIT_MS = 60_000;
const NO_PAGE =
  'No page is open. A page, with its cookies and what was typed, is lost when Lilith restarts or after an idle hour. Use the action open.';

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
