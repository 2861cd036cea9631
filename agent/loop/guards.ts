import type { ToolCall } from '../model/model.js';
import type { ToolResult } from '../tools/toolbox.js';

const SEARCH_TOOL = 'web_search';
const SIMILAR_SEARCH = 0.5;
const ERRORS_TO_BLOCK = 3;

export interface GuardedCall extends ToolCall {
  args: Record<string, unknown>;
  changesFiles: boolean;
  mayRepeat?: boolean;
}

interface Search {
  query: string;
  words: Set<string>;
}

/** Refuses the calls that would only take an agent round in a circle. */
export class LoopGuards {
  /** The calls since the workspace last changed: what each asked, and its id. */
  private readonly made = new Map<string, string>();
  /** By call id. */
  private readonly searches = new Map<string, Search>();
  private readonly errorsInARow = new Map<string, number>();

  constructor(private readonly isStillInView: (callId: string) => boolean) {}

  /** For each of these calls, which will run together, why it may not run. */
  admit(calls: GuardedCall[]): (string | undefined)[] {
    const signatures = calls.map(signatureOf);
    // A reply that also asks for something new is not going round in a circle.
    if (signatures.some((signature) => !this.made.has(signature))) {
      for (const signature of signatures) this.made.delete(signature);
    }
    return calls.map((call, index) => call.problem ?? this.admitOne(call, signatures[index] ?? ''));
  }

  learn(call: GuardedCall, { outcome }: ToolResult): void {
    if (outcome === 'refused') return;
    if (outcome === 'error' || outcome === 'unknown') {
      // The call brought nothing, so trying it again is no loop.
      this.made.delete(signatureOf(call));
      this.searches.delete(call.id);
    }
    if (outcome === 'error') {
      this.errorsInARow.set(call.name, (this.errorsInARow.get(call.name) ?? 0) + 1);
      return;
    }
    this.errorsInARow.delete(call.name);
    // Another tool's success may have removed the cause, so a blocked tool gets one more try.
    for (const [name, errors] of this.errorsInARow) {
      this.errorsInARow.set(name, Math.min(errors, ERRORS_TO_BLOCK - 1));
    }
  }

  private admitOne(call: GuardedCall, signature: string): string | undefined {
    const search = searchOf(call);
    const refusal = this.blocked(call) ?? this.repeated(signature) ?? this.similar(search);
    if (refusal) return refusal;
    // After a change, the same read or the same test may well give something new.
    if (call.changesFiles) this.made.clear();
    if (!call.mayRepeat) this.made.set(signature, call.id);
    if (search) this.searches.set(call.id, search);
    return undefined;
  }

  private blocked({ name }: GuardedCall): string | undefined {
    if ((this.errorsInARow.get(name) ?? 0) < ERRORS_TO_BLOCK) return undefined;
    return `${name} is blocked after ${ERRORS_TO_BLOCK} errors in a row. Use another tool first, or answer.`;
  }

  private repeated(signature: string): string | undefined {
    const earlier = this.made.get(signature);
    if (earlier === undefined || !this.isStillInView(earlier)) return undefined;
    return 'You already made this identical call, and nothing has changed since. Use its result, or try something different.';
  }

  private similar(search: Search | undefined): string | undefined {
    if (!search) return undefined;
    for (const [id, earlier] of this.searches) {
      if (!this.isStillInView(id) || jaccard(search.words, earlier.words) < SIMILAR_SEARCH) {
        continue;
      }
      return (
        `This search is too similar to your earlier ${JSON.stringify(earlier.query)}. ` +
        'Open one of its results, or search with mostly different words.'
      );
    }
    return undefined;
  }
}

function signatureOf({ name, args }: GuardedCall): string {
  const sorted = Object.entries(args).sort(([left], [right]) => (left < right ? -1 : 1));
  return JSON.stringify([name, sorted]);
}

function searchOf({ name, args: { query } }: GuardedCall): Search | undefined {
  if (name !== SEARCH_TOOL || typeof query !== 'string') return undefined;
  // Not `splitWords`: counted by the character, two searches that share a name would look alike.
  const segments = new Intl.Segmenter('en', { granularity: 'word' }).segment(query.toLowerCase());
  const words = [...segments].filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
  return { query, words: new Set(words) };
}

function jaccard(left: Set<string>, right: Set<string>): number {
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared === 0 ? 0 : shared / (left.size + right.size - shared);
}
