import type { Fork } from '../../agent/loop/index.js';
import { subAgentStepName, thinkStepName, turnNumberOf } from '../../agent/loop/step-names.js';
import type { Action } from '../../agent/loop/tool-runner.js';
import type { WorkspaceStep } from '../../agent/loop/workspaces/workspaces.js';
import { VARIABLES_LOST } from '../../agent/tools/code/result.js';
import type { Resources } from '../../agent/tools/resources.js';
import type { ActorRef } from '../../protocol/contract.js';
import { subAgentContract } from '../../protocol/delegation.js';
import type { Outcome } from '../../protocol/envelope.js';
import type { Past } from '../../protocol/task.js';
import type { Advice } from '../../protocol/team.js';
import type { ActorContext, AskOptions } from '../../runtime/actor.js';
import { replyIn } from '../../runtime/errors.js';

/** These change only the workspace and cost nothing. Only a download reaches the network. */
const REPEATABLE_TOOLS = ['write_file', 'run_python', 'run_shell', 'fetch_url'];

/** Makes a forked task take its earlier steps from another run. They enter its own journal. */
export function forkFrom(past: Past, context: ActorContext): Fork & { context: ActorContext } {
  const steps = new Map(past.steps);
  /** By role: what each helper last replied before the fork, which its new actor cannot know. */
  const lastReplies = new Map<string, unknown>();

  async function ask<Input, Output>(
    name: string,
    to: ActorRef<Input, Output>,
    body: Input,
    options?: AskOptions,
  ): Promise<Output> {
    const { role } = to.contract;
    if (!steps.has(name)) {
      const earlier = lastReplies.get(role);
      return context.ask(name, to, earlier ? { ...body, earlier } : body, options);
    }
    const reply = replyIn(await context.step(name, 'read', () => steps.get(name) as Outcome), to);
    const isAdvice = role !== subAgentContract.role && (reply as Advice).trouble === undefined;
    if (isAdvice) lastReplies.set(role, reply);
    return reply;
  }

  const wrapStep =
    (step: WorkspaceStep, resources: Resources): WorkspaceStep =>
    (name, effect, action, options) => {
      if (!steps.has(name)) return step(name, effect, action, options);
      const stored = steps.get(name);
      const [tool = ''] = options?.input?.split(' ', 1) ?? [];
      // With its sub-agent's reply at hand, a spawn only copies the files that were written.
      const isRepeatable = REPEATABLE_TOOLS.includes(tool) || steps.has(subAgentStepName(name));
      const take = async (signal: AbortSignal): Promise<unknown> => {
        if (!options?.changesFiles || (stored as Action).outcome === 'refused') return stored;
        if (!isRepeatable) return withWarningIfOther(stored as Action, undefined, tool);
        const run = async (): Promise<Action> => (await action(signal)) as Action;
        return repeat(stored as Action, run, { tool, resources });
      };
      return step(name, 'read', take as typeof action, options);
    };

  // Before the fork, a prompt of another length must not move a compaction.
  function wasTaken(name: string): boolean | undefined {
    if (steps.has(name)) return true;
    const isEarlier = steps.has(thinkStepName(`turn-${turnNumberOf(name)}`));
    return isEarlier ? false : undefined;
  }

  return { context: { ...context, ask }, wrapStep, wasTaken };
}

/** Runs a call again. Variables are dropped wherever the original lost them, as its model saw. */
async function repeat(
  stored: Action,
  run: () => Promise<Action>,
  { tool, resources }: { tool: string; resources: Resources },
): Promise<Action> {
  if (stored.text.startsWith(VARIABLES_LOST)) await resources.drop(tool);
  const again = await run();
  // In older journals, no call left any.
  if (again.holdings && !stored.holdings?.[tool]) await resources.drop(tool);
  const told = withWarningIfOther(stored, again, tool);
  if (!stored.holdings?.[tool] || !again.text.includes(VARIABLES_LOST)) return told;
  // The fork may have lost what the original kept, as when it was itself resumed.
  const isKnown = again.holdings?.[tool] && stored.text.startsWith(VARIABLES_LOST);
  return isKnown
    ? told
    : { ...told, text: `${told.text}\n${VARIABLES_LOST}`, holdings: again.holdings };
}

/** The model sees what it saw the first time, whatever the call gave when it ran again. */
function withWarningIfOther(stored: Action, again: Action | undefined, tool: string): Action {
  if (again?.text === stored.text) return stored;
  const why = again ? 'gave another result when it ran again' : 'was not run again';
  const warning = `An earlier ${tool} call ${why}, so the fork's files may differ from the original's.`;
  return { ...stored, warnings: [...(stored.warnings ?? []), warning] };
}
