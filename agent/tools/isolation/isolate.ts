import { Pool } from './pool.js';

const PROCESSES_PER_THREAD = 2;
const TIME_LIMIT_MS = 60_000;
const MAX_RESIDENT_BYTES = 1536 * 2 ** 20;

interface Job {
  module: URL;
  /** The export to call. Its one argument and its result must survive a structured clone. */
  name: string;
  input: unknown;
  /** Counted from when the job gets a process. The default is one minute. */
  timeLimitMs?: number;
  /** The default is 1.5 GiB. */
  maxResidentBytes?: number;
}

const pool = new Pool(PROCESSES_PER_THREAD);

/**
 * Calls a function in a child process, where untrusted input cannot stall or crash Lilith.
 * A throw, a crash or a limit rejects with a ToolError; an abort, with the signal's reason.
 */
export async function runIsolated<Output>(job: Job, signal: AbortSignal): Promise<Output> {
  const { name, input, timeLimitMs = TIME_LIMIT_MS, maxResidentBytes = MAX_RESIDENT_BYTES } = job;
  const request = { module: job.module.href, name, input, maxResidentBytes };
  return (await pool.lend((child) => child.run(request, timeLimitMs, signal), signal)) as Output;
}
