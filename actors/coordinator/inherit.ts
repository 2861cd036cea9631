import type { ActorRef } from '../../protocol/contract.js';
import type { Outcome } from '../../protocol/envelope.js';
import type { Past } from '../../protocol/task.js';
import type { ActorContext, AskOptions } from '../../runtime/actor.js';
import { replyIn } from '../../runtime/reply.js';
import type { Action } from '../loop/tool-runner.js';
import type { WorkplaceStep } from '../workplace/workplace.js';

/** These change only the workspace, cost nothing and reach no network. */
const REPEATABLE_TOOLS = ['write_file', 'run_python', 'run_shell'];

/** Makes a forked task take its earlier steps from another run. They enter its own journal. */
export function inherit(
  past: Past,
  context: ActorContext,
): { context: ActorContext; around: (step: WorkplaceStep) => WorkplaceStep } {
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
    if ((reply as { trouble?: string }).trouble === undefined) lastReplies.set(role, reply);
    return reply;
  }

  const around =
    (step: WorkplaceStep): WorkplaceStep =>
    (name, effect, action, options) => {
      if (!steps.has(name)) return step(name, effect, action, options);
      const stored = steps.get(name);
      const [tool = ''] = options?.input?.split(' ', 1) ?? [];
      const take = async (signal: AbortSignal): Promise<unknown> =>
        options?.changesFiles ? rebuild(stored as Action, tool, () => action(signal)) : stored;
      return step(name, 'read', take as typeof action, options);
    };

  return { context: { ...context, ask }, around };
}

/** Brings the workspace to where the call left it. The model sees what it saw the first time. */
async function rebuild(stored: Action, tool: string, run: () => unknown): Promise<Action> {
  if (stored.outcome === 'refused') return stored;
  const again = REPEATABLE_TOOLS.includes(tool) ? ((await run()) as Action) : undefined;
  if (again?.text === stored.text) return stored;
  const why = again ? 'gave another result when it ran again' : 'was not run again';
  const warning = `An earlier ${tool} call ${why}, so the fork's files may differ from the original's.`;
  return { ...stored, warnings: [...(stored.warnings ?? []), warning] };
}
