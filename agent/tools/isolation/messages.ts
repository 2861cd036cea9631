export interface Request {
  /** The module's URL. */
  module: string;
  name: string;
  input: unknown;
  maxResidentBytes: number;
}

export type Reply = { kind: 'returned'; output: unknown } | { kind: 'threw'; message: string };

/** A child ends itself with this signal when it outgrows its memory, so the parent can say why. */
export const OVER_MEMORY_SIGNAL = 'SIGUSR2';
