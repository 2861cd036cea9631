export const MEBIBYTE = 2 ** 20;

export interface Limits {
  /** For a call that asks for no other time. */
  seconds: number;
  /** The most that a call may ask for. */
  maxSeconds: number;
  /** For each process, and for all of them together. */
  memoryBytes: number;
  processes: number;
  /** Code that prints more is stopped. */
  outputBytes: number;
  /** Of longer output, the model sees the head and the tail. */
  shownChars: number;
  fileBytes: number;
  /** For each of /tmp and /dev/shm. */
  tmpBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  seconds: 60,
  maxSeconds: 600,
  memoryBytes: 2048 * MEBIBYTE,
  processes: 256,
  outputBytes: 8 * MEBIBYTE,
  shownChars: 20_000,
  fileBytes: 512 * MEBIBYTE,
  tmpBytes: 512 * MEBIBYTE,
};

/** Enough for every task and sub-agent at the default concurrency. */
export const DEFAULT_MAX_INTERPRETERS = 40;

/** An interpreter on this machine. */
export interface Python {
  executable: string;
  /** The files and folders that it needs, beyond the system's own. Some may not exist. */
  needs: string[];
  /** Where `pip install --user` has put libraries, if this interpreter uses them. */
  userBase?: string;
}

export interface Bubblewrap {
  kind: 'bubblewrap';
  program: string;
  python: Python;
  hidden: string[];
  /** Before version 0.8, or installed setuid, it cannot keep temporary folders to a size. */
  isOld: boolean;
}

export interface SandboxExec {
  kind: 'sandbox-exec';
  program: string;
  python: Python;
  hidden: string[];
}

export interface Docker {
  kind: 'docker';
  program: string;
  image: string;
  hidden: string[];
  /** The few variables by which the client finds its engine. */
  clientEnvironment: Record<string, string>;
}

export interface Unconfined {
  kind: 'unconfined';
  python: Python;
}

export type Confinement = Bubblewrap | SandboxExec | Docker | Unconfined;

/** A confinement that was seen to work. It is plain data and holds no secret. */
export type Sandbox = Confinement & { version: string; libraries: string[] };
