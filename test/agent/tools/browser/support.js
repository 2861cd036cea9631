import { requireChromium } from '../../../../dist/agent/tools/browser/find.js';
import { browserTool } from '../../../../dist/agent/tools/browser/index.js';
import { Resources } from '../../../../dist/agent/tools/resources.js';
import { Toolbox } from '../../../../dist/agent/tools/toolbox.js';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';

/** A task's browser, with a scripted vision tier. `holdings` are what its journal holds. */
export function taskIn(folder, { allowHosts = ['127.0.0.1'], holdings = [], earlier } = {}) {
  const chromium = requireChromium({ PATH: process.env.PATH });
  const toolbox = new Toolbox([browserTool({ chromium, allowHosts, visionTiers: ['vision'] })]);
  const resources = new Resources();
  for (const earlier of holdings) resources.learn(earlier);
  const [shown, warnings] = [[], []];
  const model = {
    reply: async ({ messages }) => (shown.push(messages.at(-1)), { message: { text: 'Lines.' } }),
  };
  const context = {
    workspace: new Workspace(folder),
    signal: new AbortController().signal,
    hold: resources.hold,
    earlierTexts: earlier && (() => earlier),
    pay: (_, call) => call(model),
    warn: (warning) => warnings.push(warning),
  };
  return {
    shown,
    warnings,
    browse: async (action, args) =>
      (await toolbox.run('browser', { action, ...args }, context)).text,
    effectOf: (action) => toolbox.effectOf('browser', { action }),
    holdings: () => resources.holdingsOf(['browser']),
    close: () => resources.close(),
  };
}
