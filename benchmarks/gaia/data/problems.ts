import { InputError } from '../../../protocol/errors.js';
import { escapeInJson } from '../../../protocol/escape.js';

const MAX_PROBLEMS_SHOWN = 20;
/** With this many, it is the wrong file, and reading on would only take time. */
const MAX_PROBLEMS = 1000;
const MAX_QUOTED_CHARS = 120;

/** Gathers what is wrong with a file, so that the user can mend it in one go. */
export class Problems {
  private readonly shown: string[] = [];
  private count = 0;

  add(where: string, problem: string): void {
    this.count++;
    if (this.count <= MAX_PROBLEMS_SHOWN) this.shown.push(`${where}: ${problem}`);
    if (this.count === MAX_PROBLEMS) this.throwIfAny();
  }

  /** Runs `read`. If it throws an InputError, notes that and returns undefined. */
  attempt<Value>(where: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(where, error.message);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.count === 0) return;
    const hidden = this.count - this.shown.length;
    const amount = this.count === MAX_PROBLEMS ? `at least ${hidden}` : hidden;
    const lines = hidden > 0 ? [...this.shown, `... and ${amount} more.`] : this.shown;
    throw new InputError(lines.join('\n'));
  }
}

/** Outside text as it may appear in a message: short, and with no control of the terminal. */
export function quote(text: string, maxChars = MAX_QUOTED_CHARS): string {
  const short = text.length > maxChars ? `${text.slice(0, maxChars)}...` : text;
  return JSON.stringify(short).replace(/[\p{Cc}\p{Cf}]/gu, escapeInJson);
}
