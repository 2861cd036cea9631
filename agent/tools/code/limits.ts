export const MEBIBYTE = 2 ** 20;

export interface Limits {
  seconds: number;
  /** For each process, and for all of them together. */
  memoryBytes: number;
  processes: number;
  /** Code that prints more is stopped. */
  outputChars: number;
  /** Of longer output, the model sees the head and the tail. */
  shownChars: number;
  fileBytes: number;
  /** For each of /tmp and /dev/shm. */
  tmpBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  seconds: 30,
  memoryBytes: 2048 * MEBIBYTE,
  processes: 256,
  outputChars: 200_000,
  shownChars: 20_000,
  fileBytes: 512 * MEBIBYTE,
  tmpBytes: 512 * MEBIBYTE,
};
