import { Workspace } from '../../workspace.js';
import { missing } from '../missing.js';
import { filesUnder } from './walk.js';

const MAX_FILES = 500;

interface Query {
  root: string;
  pattern: string;
  path?: string;
}

export async function findFiles({ root, pattern, path = '.' }: Query): Promise<string> {
  const workspace = new Workspace(root);
  const { names, stats } = workspace.locate(path);
  if (!stats) throw await missing(workspace, names);

  const found: string[] = [];
  for await (const file of filesUnder(workspace, names, pattern)) {
    if (found.length === MAX_FILES) {
      found.push(`[Stopped at ${MAX_FILES} files. Narrow the pattern.]`);
      break;
    }
    found.push(file);
  }
  return found.join('\n') || 'No files match.';
}
