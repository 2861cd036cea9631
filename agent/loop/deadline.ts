import type { WorkspaceStep } from './workspaces/workspaces.js';

export class TimedOut extends Error {
  override name = 'TimedOut';
}

/**
 * Aborts a step that would take an agent past its time. `msLeft` goes by journaled durations, so
 * a crash, a pause or a wait in a queue uses none of it. A step that `mustFinish` is only kept from
 * starting late.
 */
export function withDeadline(step: WorkspaceStep, msLeft: () => number): WorkspaceStep {
  return (name, effect, action, options) =>
    step(
      name,
      effect,
      (signal) => {
        const ms = msLeft();
        if (ms <= 0) throw new TimedOut();
        return options?.mustFinish ? action(signal) : runWithin(ms, signal, action);
      },
      options,
    );
}

async function runWithin<Result>(
  ms: number,
  signal: AbortSignal,
  action: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  // A plugin's tool may ignore its signal.
  const passed = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const timedOut = new TimedOut();
      reject(timedOut);
      deadline.abort(timedOut);
    }, ms);
  });
  try {
    return await Promise.race([passed, action(AbortSignal.any([signal, deadline.signal]))]);
  } finally {
    clearTimeout(timer);
  }
}
