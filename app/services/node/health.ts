import { NO_SEARCH } from '../../../agent/tools/web/settings.js';
import type { Suspension } from '../../../runtime/errors.js';
import type { Fitness } from '../cluster/presence.js';

/** These would meet the next task too, so the node takes none for a while and then tries again. */
const REASONS_OF_THE_NODE = ['key', 'model', 'credit', 'disk', 'worker'];
const UNFIT_MS = 15_000;

const PROBLEM_MS = 30_000;
const MAX_PROBLEMS = 10;
const MAX_PROBLEM_CHARS = 1000;

/** What has lately gone wrong on this node, for its log and for `cluster status`. */
export class Health {
  private readonly seenAt = new Map<string, number>();
  private readonly faults = new Map<keyof Fitness, { message: string; until: number }>();

  constructor(private readonly warn: (problem: string) => void) {}

  /** A problem that keeps coming is logged once. */
  note(problem: string): void {
    const text = problem.slice(0, MAX_PROBLEM_CHARS);
    if (!this.problems.includes(text)) this.warn(text);
    this.seenAt.delete(text);
    this.seenAt.set(text, performance.now());
  }

  noteSuspension({ reason, message }: Suspension): void {
    this.note(message);
    const fault = { message, until: performance.now() + UNFIT_MS };
    if (REASONS_OF_THE_NODE.includes(reason)) this.faults.set('unfit', fault);
    if (reason === NO_SEARCH) this.faults.set('unfitToSearch', fault);
  }

  get problems(): string[] {
    for (const [text, at] of this.seenAt) {
      if (performance.now() - at > PROBLEM_MS || this.seenAt.size > MAX_PROBLEMS) {
        this.seenAt.delete(text);
      }
    }
    return [...this.seenAt.keys()];
  }

  get fitness(): Fitness {
    const current = (name: keyof Fitness): string | null => {
      const fault = this.faults.get(name);
      return fault && performance.now() < fault.until ? fault.message : null;
    };
    return { unfit: current('unfit'), unfitToSearch: current('unfitToSearch') };
  }
}
