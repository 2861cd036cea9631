import { Toolbox } from '../../../dist/agent/tools/toolbox.js';
import { Workspace } from '../../../dist/agent/tools/workspace.js';

/** Calls tools as the loop does. `call` gives the text that the model would see. */
export function agentWith(
  tools,
  { folder = '/nonexistent', model, signal, pay, limit, earlierTexts } = {},
) {
  const toolbox = new Toolbox(tools);
  const warnings = [];
  const paid = [];
  const context = {
    workspace: new Workspace(folder, limit),
    earlierTexts,
    signal: signal ?? new AbortController().signal,
    warn: (warning) => warnings.push(warning),
    pay:
      pay ??
      (async (tier, call) => {
        const result = await call(model);
        paid.push({ tier, ...result.usage });
        return result;
      }),
  };
  const call = async (name, args) => (await toolbox.run(name, args, context)).text;
  return { call, warnings, paid };
}
