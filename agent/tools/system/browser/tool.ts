import type { AssistantContext, Machine } from '../../assistant-context.js';
import { defineTool, type Tool } from '../../tool.js';
import { lazy } from '../../lazy.js';
import { Request } from './request.js';

export function browser(machine: Machine, allowHosts: string[]): Tool {
  const load = lazy(async () => new (await import('./browser.js')).Browser(machine, allowHosts));
  return defineTool({
    name: 'browser',
    description: 'Use a web page in a real browser. It shows the page, with a ref on each thing.',
    effect: 'write',
    // The same click turns to the next page, and the same read finds what has loaded since.
    mayRepeat: true,
    input: Request,
    needs: async (request, job) => (await load()).needs(request, job),
    run: async (request, context: AssistantContext) => (await load()).run(request, context),
  });
}
