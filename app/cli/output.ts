import { escapeInJson, plain } from '../../agent/text/plain.js';

export const EXIT = { done: 0, stopped: 1, wrongInput: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** For people. Standard output is kept for a command's result. */
export function say(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

/** Prints a command's result: as one JSON value, or else as text. */
export function printResult<Value>(
  value: Value,
  json: boolean | undefined,
  format: (value: Value) => string,
): void {
  process.stdout.write(`${json ? toSafeJson(value) : plain(format(value))}\n`);
}

/** JSON leaves these raw, and a terminal would obey them. */
const LIVE_IN_A_TERMINAL = /[\u007f-\u009f\p{Bidi_Control}]/gu;

function toSafeJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(LIVE_IN_A_TERMINAL, escapeInJson);
}
