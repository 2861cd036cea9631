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
