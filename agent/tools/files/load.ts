import type { Workspace } from '../workspace.js';
import { readBytes, requireRegularFile } from './disk.js';
import type { Document } from './formats/document.js';
import { missing } from './missing.js';

/** A file's bytes, and the member that the path names if the file is an archive. */
export async function loadDocument(file: {
  workspace: Workspace;
  path: string;
}): Promise<Document> {
  const { workspace, path } = file;
  const { names, stats, inside } = workspace.locate(path);
  if (!stats) throw await missing(workspace, names);
  requireRegularFile(names, stats);
  return {
    bytes: await readBytes(workspace, names),
    name: names.join('/'),
    member: inside.join('/'),
  };
}
