import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import { oneLine } from '../../../text/one-line.js';
import type { AssistantContext } from '../../assistant-context.js';
import { loadDocument } from '../../files/disk.js';
import { inChild } from '../../files/in-child.js';
import { filesUnder } from '../../files/search/glob.js';
import type { ResolvedPath } from '../../permissions/paths.js';
import { riskOfReading } from '../../permissions/risks.js';
import { optionalText } from '../../schemas.js';
import { ToolError } from '../../tool.js';
import type { PassageRequest } from './passages.js';
import { KnowledgeStore, type Passage } from './store.js';

const PASSAGES_MODULE = bundled('passages');
const MAX_FILES = 2000;
const MAX_FAULTS_SHOWN = 10;
const HIDDEN = /(^|\/)(\.|node_modules\/)/;

export const Addition = z.object({
  name: z.string().trim(),
  file_path: z.string().optional().describe('A file or folder'),
  pattern: optionalText.describe('Glob for the files of a folder'),
  chunk: z.boolean().default(true).describe('Split into passages'),
  encoding: optionalText,
});
type Addition = z.infer<typeof Addition>;

export async function addDocuments(
  { name, file_path, pattern, chunk, encoding }: Addition,
  context: AssistantContext,
  home: string,
): Promise<string> {
  if (!file_path && !pattern) throw new ToolError('Give file_path, pattern or both.');
  const store = new KnowledgeStore(home, context.job.user);
  await store.require(name);
  const place = context.resolvePath(file_path || '.');
  const isFolder = place.workspace.locate(place.path).stats?.isDirectory();
  const files = isFolder ? await filesIn(place, pattern, context, home) : [place];

  const faults: string[] = [];
  const total = { passages: 0, replaced: 0 };
  for (const file of files) {
    try {
      const document = { ...(await loadDocument(file)), encoding };
      const input: PassageRequest = { document, isSplit: chunk };
      const split = { module: PASSAGES_MODULE, name: 'passagesOf', input };
      const passages = await inChild<Passage[]>(split, context.signal);
      if (await store.put(name, { source: file.absolute, passages })) total.replaced++;
      total.passages += passages.length;
    } catch (error) {
      if (!isFolder || !(error instanceof ToolError)) throw error;
      faults.push(oneLine(error.message));
    }
  }

  const added = files.length - faults.length;
  const counts = `${added} (${total.replaced} replaced). Passages: ${total.passages}`;
  const lines = [`Documents added to ${name}: ${counts}.`];
  if (faults.length > 0) lines.push(`Left out: ${faults.length}.`);
  const report = [...lines, ...faults.slice(0, MAX_FAULTS_SHOWN)].join('\n');
  if (added === 0) throw new ToolError(report);
  return report;
}

/** Leave to read a folder covers neither its hidden files, nor where its links lead. */
async function filesIn(
  { workspace, path, absolute: folder }: ResolvedPath,
  pattern: string | undefined,
  { job }: AssistantContext,
  home: string,
): Promise<ResolvedPath[]> {
  const bounds = { job: { ...job, folder }, home };
  const files: ResolvedPath[] = [];
  for await (const found of filesUnder(workspace, workspace.locate(path).names, pattern || '**')) {
    const absolute = join(workspace.root, found);
    if (HIDDEN.test(relative(folder, absolute)) || riskOfReading(absolute, bounds)) continue;
    if (!lstatSync(absolute, { throwIfNoEntry: false })?.isFile()) continue;
    if (files.push({ workspace, path: found, absolute }) > MAX_FILES) {
      throw new ToolError(`Over ${MAX_FILES} files match. Narrow the pattern.`);
    }
  }
  if (files.length === 0) throw new ToolError('No files match. Hidden files and links do not.');
  return files;
}
