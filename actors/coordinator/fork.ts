import type { Fork } from '../../agent/loop/index.js';
import { subAgentStepName, thinkStepName, turnNumberOf } from '../../agent/loop/step-names.js';
import type { Action } from '../../agent/loop/tool-runner.js';
import type { WorkspaceStep } from '../../agent/loop/workspaces/workspaces.js';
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
    (step: WorkspaceStep): WorkspaceStep =>
    (name, effect, action, options) => {
      if (!steps.has(name)) return step(name, effect, action, options);
      const stored = steps.get(name);
      const [tool = ''] = options?.input?.split(' ', 1) ?? [];
      // With its sub-agent's reply at hand, a spawn only copies the files that were written.
      const isRepeatable = REPEATABLE_TOOLS.includes(tool) || steps.has(subAgentStepName(name));
      const take = async (signal: AbortSignal): Promise<unknown> => {
        if (!options?.changesFiles || (stored as Action).outcome === 'refused') return stored;
        const again = isRepeatable ? ((await action(signal)) as Action) : undefined;
        return withWarningIfOther(stored as Action, again, tool);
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

/** The model sees what it saw the first time, whatever the call gave when it ran again. */
function withWarningIfOther(stored: Action, again: Action | undefined, tool: string): Action {
  if (again?.text === stored.text) return stored;
  const why = again ? 'gave another result when it ran again' : 'was not run again';
  const warning = `An earlier ${tool} call ${why}, so the fork's files may differ from the original's.`;
  return { ...stored, warnings: [...(stored.warnings ?? []), warning] };
}
