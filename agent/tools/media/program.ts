import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unescape } from 'node:querystring';
import { messageOf } from '../../../protocol/errors.js';
import { loginOf } from '../../http/url.js';
import { oneLine } from '../../text/one-line.js';
import { runProgram, withScratch } from '../program.js';
import { ToolError } from '../tool.js';
import type { Program } from './settings.js';

const TIME_LIMIT_MS = 100_000;
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MAX_COMPLAINT_CHARS = 500;

export interface Output {
  bytes: Buffer;
  /** The last line that it wrote to standard error. */
  complaint: string;
}

export interface Run {
  folder: string;
  signal: AbortSignal;
  /** A command that the program runs under. */
  wrapper?: string[];
  /** For all that the program fetches. */
  proxy?: URL;
}

/** As `runProgram`, but a limit or a failing status throws a ToolError that names the cause. */
export async function runChecked(
  { path, environment }: Program,
  args: string[],
  { folder, signal, wrapper = [], proxy }: Run,
): Promise<Output> {
  const limits = { timeLimitMs: TIME_LIMIT_MS, maxOutputBytes: MAX_OUTPUT_BYTES };
  // Not as an argument, which every user of the machine could read.
  const proxies = proxy && { http_proxy: proxy.href, https_proxy: proxy.href };
  const options = { folder, environment: { ...environment, ...proxies }, signal, ...limits };
  try {
    const { status, limit, stdout, stderr } = await runProgram(
      [...wrapper, path, ...args],
      options,
    );
    if (limit === 'time') throw new Error(`it took over ${TIME_LIMIT_MS / 1000} seconds`);
    if (limit === 'output') throw new Error(`the limit is ${MAX_OUTPUT_BYTES / 2 ** 20} MiB`);
    const complaint = oneLine(
      withoutLogin(stderr.toString(), proxy).trim().split('\n').at(-1) ?? '',
      MAX_COMPLAINT_CHARS,
    );
    if (status !== 0) throw new Error(complaint || 'it gave no reason');
    return { bytes: stdout, complaint };
  } catch (error) {
    signal.throwIfAborted();
    throw new ToolError(`${basename(path)} failed: ${messageOf(error)}`);
  }
}

/** Programs quote the address of a proxy that fails. */
function withoutLogin(text: string, proxy: URL | undefined): string {
  if (!proxy) return text;
  const { username, password } = proxy;
  const login = password ? `${username}:${password}` : username;
  return (login ? [login, unescape(login), loginOf(proxy), password, unescape(password)] : [])
    .filter(Boolean)
    .reduce((rest, secret) => rest.replaceAll(secret, '[login]'), text);
}

/** The name under which `withInput` gives a program its bytes. It says nothing of their format. */
export const INPUT = 'input';

/** Programs get a copy in a folder of their own, and never a name that the model chose. */
export function withInput<Result>(
  bytes: Uint8Array,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  return withScratch(async (folder) => {
    await writeFile(join(folder, INPUT), bytes);
    return use(folder);
  });
}
