import { someOf } from '../../text/clip.js';
import { ToolError } from '../tool.js';
import type { Workspace } from '../workspace.js';
import { listFolder } from './disk.js';

/** Shows what the nearest folder does hold, so that the model can mend its path in one step. */
export async function missing(workspace: Workspace, names: string[]): Promise<ToolError> {
  // Leave for one path of the whole disk is no leave to list what lies beside it.
  if (workspace.root === '/') return new ToolError(`/${names.join('/')} does not exist.`);
  const folder = names.slice(0, -1);
  while (folder.length > 0 && !workspace.locate(folder.join('/')).stats) folder.pop();
  const entries = await listFolder(workspace, folder);
  const held = entries.map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name));
  const place = folder.length === 0 ? 'The workspace' : `${folder.join('/')}/`;
  return new ToolError(`${names.join('/')} does not exist. ${place} holds ${someOf(held)}.`);
}
