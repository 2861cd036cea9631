// The assistant's browser: a window for each conversation, whose input the user approves.
import { LRUCache } from 'lru-cache';
import type { Risk } from '../../../protocol/approvals.js';
import type { JobContext } from '../../../protocol/job-context.js';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { picturePath, savePicture } from '../media/picture-file.js';
import { ToolError, type RequiredAccess } from '../tool.js';
import { isPublicAddress } from '../web/net/address.js';
import { Guard } from '../web/net/guard.js';
import { requireChromium } from './find.js';
import { BROWSER_TOOL } from './index.js';
import type { Intent } from './messages.js';
import { headOf, PageView, textOf } from './page-view.js';
import { actsOnPage, requireArguments, type Request } from './request.js';
import { BrowserWindow } from './window.js';

const MAX_WINDOWS = 8;
const IDLE_MS = 60 * 60_000;

interface Held {
  window: BrowserWindow;
  view: PageView;
}

export class AssistantBrowser {
  private readonly guard: Guard;
  private readonly windows = new LRUCache<string, Held>({
    max: MAX_WINDOWS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: ({ window }) => window.close(),
  });

  constructor(
    private readonly machine: Machine,
    allowHosts: string[],
  ) {
    this.guard = new Guard(allowHosts, isPublicAddress, false);
  }

  async needs(request: Request, job: JobContext): Promise<RequiredAccess> {
    requireArguments(request);
    if (request.action === 'screenshot') return { writes: [picturePath(request.path, job.folder)] };
    const window = this.windows.get(keyOf(job))?.window;
    // A window that has to be opened first is given no input.
    if (!actsOnPage(request) || !window?.isOpen) return {};
    return { risk: riskOf(await window.intentOf(request)) };
  }

  async run(request: Request, context: AssistantContext): Promise<string> {
    const { signal, approved } = context;
    const { window, view } = this.windowFor(context);
    if (request.action === 'close') return window.dismiss();
    if (actsOnPage(request) && window.isOpen) {
      const { action, detail } = riskOf(await window.intentOf(request, signal));
      if (action !== approved?.action) {
        throw new ToolError('The page moved to another site while it waited. Read it again.');
      }
      if (detail !== approved.detail) {
        throw new ToolError(
          'The page changed while it waited, so nothing was done. Read it again.',
        );
      }
    }
    const snapshot = await window.perform(request, context);
    if (request.action !== 'screenshot') {
      return view.show(snapshot, await textOf(snapshot, signal), request);
    }
    const saved = await savePicture(
      await window.screenshot(request, signal),
      request.path,
      context,
    );
    return `${headOf(snapshot)}\n${saved}`;
  }

  private windowFor({ job, hold }: AssistantContext): Held {
    const key = keyOf(job);
    // A window outlives the turn, which only journals where it is, in case the turn is resumed.
    const { lostUrl } = hold(BROWSER_TOOL, (_, lostUrl) => {
      const { windows } = this;
      return {
        lostUrl,
        get memo(): string | undefined {
          return windows.peek(key)?.window.lastUrl;
        },
        close: () => Promise.resolve(),
      };
    });
    let held = this.windows.get(key);
    if (!held) {
      const chromium = requireChromium(this.machine.environment);
      const window = new BrowserWindow({ chromium, guard: this.guard, isAttended: true }, lostUrl);
      this.windows.set(key, (held = { window, view: new PageView() }));
    }
    return held;
  }
}

/** The action is the site alone, so that the wider approval covers that site. */
function riskOf({ origin, detail }: Intent): Risk {
  return {
    action: `act on pages of ${origin}`,
    reason: 'It may send or change something on that site.',
    detail,
    wider: `any click, text or key on any page of ${origin}`,
  };
}

/** A chat's turns and their sub-agents share a page. */
function keyOf({ user, origin }: JobContext): string {
  return JSON.stringify([user, origin.kind, origin.id]);
}
