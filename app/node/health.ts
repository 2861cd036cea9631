import type { Suspension } from '../../runtime/errors.js';

/** These would meet the next task too, so the node takes none for a while and then tries again. */
const REASONS_OF_THE_NODE = ['key', 'model', 'credit', 'disk', 'worker'];
const UNFIT_MS = 15_000;

const PROBLEM_MS = 30_000;
const MAX_PROBLEMS = 10;
const MAX_PROBLEM_CHARS = 1000;

/** What has lately gone wrong on this node, for its log and for `cluster status`. */
export class Health {
  private readonly seenAt = new Map<string, number>();
  private lastUnfit = { message: '', until: -Infinity };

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
    if (REASONS_OF_THE_NODE.includes(reason)) {
      this.lastUnfit = { message, until: performance.now() + UNFIT_MS };
    }
  }

  get problems(): string[] {
    for (const [text, at] of this.seenAt) {
      if (performance.now() - at > PROBLEM_MS || this.seenAt.size > MAX_PROBLEMS) {
        this.seenAt.delete(text);
      }
    }
    return [...this.seenAt.keys()];
  }

  /** Why the node takes no tasks for now. */
  get unfit(): string | null {
    return performance.now() < this.lastUnfit.until ? this.lastUnfit.message : null;
  }
}
