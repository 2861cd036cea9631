import type { JobContext } from '../../../protocol/job-context.js';
import { follow } from '../permissions/paths.js';
import type { AssistantContext } from '../assistant-context.js';
import { ToolError } from '../tool.js';

export const MAX_SECONDS = 24 * 3600;

/** The real path of the folder in which a command would run. */
export function folderFor(job: JobContext, given?: string): string {
  const { workspace, path, absolute } = follow(job.folder, given || '.');
  if (workspace.locate(path).stats?.isDirectory()) return absolute;
  throw new ToolError(`${given || 'The folder'} is not a folder.`);
}

/** What runs is what the user saw, whatever has changed on the disk since. */
export function approvedCommand({ approved, job }: AssistantContext): {
  command: string;
  folder: string;
} {
  if (approved?.folder === undefined) throw new Error('No command was approved');
  const { action: command, folder } = approved;
  if (folderFor(job, folder) === folder) return { command, folder };
  throw new ToolError(`${folder} no longer leads where it did when it was approved.`);
}
