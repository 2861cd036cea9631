import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundled } from '../../../bundle.js';
import { requireRegularFile, save } from '../../files/disk.js';
import { formatSize, MEGABYTE } from '../../files/sizes.js';
import { runIsolated } from '../../isolation/isolate.js';
import type { ResolvedPath } from '../../permissions/paths.js';
import { withScratch } from '../../program.js';
import { ToolError } from '../../tool.js';
import { AnswersBlocked } from '../answer-keys.js';
import { streamDownload } from '../net/download.js';
import type { Guard } from '../net/guard.js';

/** For a user's own folder, which has no limit. */
const MAX_BYTES = 1024 * MEGABYTE;
const SCREENING_TIME_MS = 300_000;
const HASH_DIGITS = 12;

export type Destination = Pick<ResolvedPath, 'workspace' | 'path'>;

/** Nothing reaches the workspace until all of it has come and has been screened. */
export function saveDownload(
  url: URL,
  destination: Destination,
  { guard, signal }: { guard: Guard; signal: AbortSignal },
): Promise<string> {
  const { workspace, path } = destination;
  const { names, stats } = workspace.locate(path);
  if (names.length === 0 || path.endsWith('/')) throw new ToolError('save_as needs a file name.');
  if (stats) requireRegularFile(names, stats);
  const maxBytes = workspace.limit?.bytes ?? MAX_BYTES;

  return withScratch(async (scratch) => {
    const draft = join(scratch, 'download');
    const hash = createHash('sha256');
    let size = 0;
    async function* counted(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > maxBytes) {
          throw new ToolError(`The file is over the limit of ${formatSize(maxBytes)}.`);
        }
        hash.update(chunk);
        yield chunk;
      }
    }
    const reply = await streamDownload(url, guard, signal, (body) =>
      writeFile(draft, counted(body)),
    );
    if (guard.blocksAnswers) await refuseAnswerFile(draft, reply.url, signal);
    await save(destination, createReadStream(draft, { signal, highWaterMark: MEGABYTE }));

    const [type] = /^[\w.+-]{1,40}\/[\w.+-]{1,100}/.exec(reply.contentType) ?? [];
    // By the hash, a fork that downloads it again can tell whether it has changed.
    const facts = [type, `SHA-256 ${hash.digest('hex').slice(0, HASH_DIGITS)}…`].filter(Boolean);
    const shown = workspace.root === '/' ? path : names.join('/');
    return `Saved ${formatSize(size)} to ${shown} (${facts.join(', ')}).`;
  });
}

/** Throws `AnswersBlocked` if the file at this path of the host holds GAIA's answers. */
export async function refuseAnswerFile(
  path: string,
  url: string,
  signal: AbortSignal,
): Promise<void> {
  const job = { module: bundled('screen-file'), input: { path, url } };
  const inBytes = { ...job, name: 'bytesHoldAnswers', timeLimitMs: SCREENING_TIME_MS };
  if (await runIsolated<boolean>(inBytes, signal)) throw new AnswersBlocked(url);
  // A document that is too much for the readers is just what saving is for.
  const inText = await runIsolated<boolean>({ ...job, name: 'textHoldsAnswers' }, signal).catch(
    (error: unknown) => {
      if (error instanceof ToolError) return false;
      throw error;
    },
  );
  if (inText) throw new AnswersBlocked(url);
}
