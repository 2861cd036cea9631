/** What the user typed or supplied is wrong. The message names the cause and, if it can, the fix. */
export class InputError extends Error {
  override name = 'InputError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** fetch says only "fetch failed", and keeps the reason in `cause`, or in that one's own. */
export function firstCauseOf(error: unknown): unknown {
  if (error instanceof AggregateError) return firstCauseOf(error.errors[0]);
  return error instanceof Error && error.cause ? firstCauseOf(error.cause) : error;
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** Undefined if the action throws. */
export function ifPossible<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
