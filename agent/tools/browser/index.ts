// The browser tool. Each task or conversation has a private window (window.ts) in one Chromium,
// which a process of its own drives (chromium/). Nothing of it is loaded until it is first used.
import type { Tier } from '../../../protocol/usage.js';
import type { AssistantContext, Machine } from '../assistant-context.js';
import { lazy } from '../lazy.js';
import type { Program } from '../media/settings.js';
import { defineTool, type Tool } from '../tool.js';
import { flaggingBlocks } from '../web/answer-keys.js';
import { actsOnPage, Request } from './request.js';

export const BROWSER_TOOL = 'browser';

export interface BrowserSettings {
  chromium: Program;
  allowHosts: string[];
  visionTiers: Tier[];
}

const BROWSER = {
  name: BROWSER_TOOL,
  description:
    'Use a web page in a real browser, for scripts and forms. Each action returns the page, with a ref on each control.',
  effect: 'write',
  isSafeToRepeat: (request: Request): boolean => !actsOnPage(request),
  // Any action may bring a download, and two must not share the page.
  changesFiles: (): boolean => true,
  // The same click turns to the next page, and the same read finds what has loaded since.
  mayRepeat: true,
} as const;

/** For a run, where nobody is there to approve. */
export function browserTool(settings: BrowserSettings): Tool {
  const load = lazy(async () => new (await import('./task.js')).TaskBrowser(settings));
  const run: Tool<typeof Request>['run'] = async (request, context) =>
    (await load()).run(request, context);
  return flaggingBlocks(defineTool({ ...BROWSER, input: Request, run }));
}

export function assistantBrowserTool(machine: Machine, allowHosts: string[]): Tool {
  const load = lazy(
    async () => new (await import('./assistant.js')).AssistantBrowser(machine, allowHosts),
  );
  return defineTool({
    ...BROWSER,
    input: Request.omit({ question: true }),
    needs: async (request, job) => (await load()).needs(request, job),
    run: async (request, context: AssistantContext) => (await load()).run(request, context),
  });
}
