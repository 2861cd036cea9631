import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const TIME_LIMIT_MS = 600_000;

/** Gives a program's output, and throws with all that it said if it fails. */
export async function run(program, args, options) {
  try {
    const limits = { timeout: TIME_LIMIT_MS, maxBuffer: Infinity };
    return (await promisify(execFile)(program, args, { ...limits, ...options })).stdout;
  } catch (cause) {
    throw new Error(`${cause.message}\n${cause.stdout ?? ''}`, { cause });
  }
}
