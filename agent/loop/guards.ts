import type { ToolCall } from '../model/model.js';
import type { ToolResult } from '../tools/toolbox.js';

const SEARCH_TOOL = 'web_search';
const SEARCH_OPERATORS = ['AND', 'OR', 'NOT'];

/** A failure may pass, so the same call gets this many tries. */
const MAX_FAILED_TRIES = 3;

const REPEATED =
  'You already made this identical call, and nothing has changed since. Use its result, or try something different.';

export interface GuardedCall extends ToolCall {
  args: Record<string, unknown>;
  changesFiles: boolean;
  mayRepeat?: boolean;
}

/** Refuses a call only if it is malformed, or an exact repeat whose result the model can still see. */
export class LoopGuards {
  /** The calls since the workspace last changed: what each asked, and its id. */
  private readonly made = new Map<string, string>();
  private readonly failures = new Map<string, number>();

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

  /** A call that brought nothing may be made again. */
  learn(call: GuardedCall, { outcome }: ToolResult): void {
    if (outcome !== 'error' && outcome !== 'unknown') return;
    const signature = signatureOf(call);
    if (this.made.get(signature) !== call.id) return;
    const failures = (this.failures.get(signature) ?? 0) + 1;
    this.failures.set(signature, failures);
    if (failures < MAX_FAILED_TRIES) this.made.delete(signature);
  }

  private admitOne(call: GuardedCall, signature: string): string | undefined {
    const earlier = this.made.get(signature);
    if (earlier !== undefined && this.isStillInView(earlier)) return REPEATED;

    // After a change, the same read or the same test may well give something new.
    if (call.changesFiles) this.made.clear();
    if (!call.mayRepeat) this.made.set(signature, call.id);
    return undefined;
  }
}

function signatureOf({ name, args }: GuardedCall): string {
  const { query } = args;
  const isSearch = name === SEARCH_TOOL && typeof query === 'string';
  const entries = Object.entries(isSearch ? { ...args, query: searchedWords(query) } : args);
  return JSON.stringify([name, entries.sort(([left], [right]) => (left < right ? -1 : 1))]);
}

/** Search engines ignore spacing and case, but for their operators. */
function searchedWords(query: string): string[] {
  const words = query.match(/\S+/g) ?? [];
  return words.map((word) => (SEARCH_OPERATORS.includes(word) ? word : word.toLowerCase()));
}
