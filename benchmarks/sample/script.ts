export interface Call {
  name: 'read_file' | 'run_python';
  input: Record<string, string>;
}

/** Yields the calls of one turn, is handed their results, and in the end returns its finding. */
export type Steps<Finding> = Generator<Call[], Finding, string[]>;

/** How to work one sample question out from its attachment. */
export interface Script {
  /** With `read_file` alone. Nothing, or an empty text, if the results do not settle it. */
  read(file: string): Steps<string | undefined>;
  /** A program that finds its file's name in `file`, and leaves its finding in `answer`. */
  python?: string;
}

/** What the model is told of a program that a crash cut off. */
const INTERRUPTED = /may already have run/;

export function* solve(
  script: Script,
  file: string,
  hasPython: boolean,
): Steps<string | undefined> {
  if (hasPython && script.python) {
    const code = `file = ${JSON.stringify(file)}\n${script.python.trim()}\nprint("Result:", answer)`;
    const [output = ''] = yield [{ name: 'run_python', input: { code } }];
    // Only a crash earns a second way. A Python that does not work must show in the score.
    if (!INTERRUPTED.test(output)) return /^Result: (.+)$/m.exec(output)?.[1];
  }
  return yield* script.read(file);
}

/** Reads the files in parallel. */
export function* readAll(paths: string[]): Steps<string[]> {
  return yield paths.map((path) => ({ name: 'read_file', input: { path } }));
}

export function* readOne(path: string): Steps<string> {
  const [text = ''] = yield* readAll([path]);
  return text;
}
