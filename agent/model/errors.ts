/** No request can succeed until the user or the provider mends something. */
export class ModelUnavailableError extends Error {
  override name = 'ModelUnavailableError';

  constructor(
    readonly kind: 'key' | 'model' | 'credit' | 'outage',
    causeAndFix: string,
    /** The cause alone, if it is a server error. That may yet be this one request's fault. */
    readonly serverError?: string,
  ) {
    super(causeAndFix);
  }
}

/** The prompt is longer than the model takes. A shorter one may succeed. */
export class ContextOverflowError extends Error {
  override name = 'ContextOverflowError';

  constructor(
    message: string,
    /** The figures that the provider stated, if it stated any. */
    readonly tokens: { window?: number; prompt?: number } = {},
  ) {
    super(message);
  }
}

/** The provider refused this request for what it holds. Other requests may succeed. */
export class RequestRefusedError extends Error {
  override name = 'RequestRefusedError';
}

/** Whether it is one of the three errors above, with which a call to a model ends. */
export function isModelFailure(error: unknown): error is Error {
  const kinds = [ModelUnavailableError, ContextOverflowError, RequestRefusedError];
  return kinds.some((kind) => error instanceof kind);
}

/** As `DeadlineError`, but the caller gave up first. */
export class AbortedError extends Error {
  constructor() {
    super('the call was cancelled');
  }
}

/** One attempt's, and never thrown to a caller. The server had the request, and may bill for it. */
export class DeadlineError extends Error {
  constructor() {
    super('no whole reply came before the deadline');
  }
}
