// The notebook_edit tool, which changes the cells of a Jupyter notebook.
import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { AssistantContext } from '../../assistant-context.js';
import { decode, UNDECODED } from '../../decode.js';
import { loadDocument, save } from '../../files/disk.js';
import { asBuffer, extensionOf } from '../../files/formats/format.js';
import type { ResolvedPath } from '../../permissions/paths.js';
import { optionalCount } from '../../schemas.js';
import { defineTool, ToolError } from '../../tool.js';
import { CellType, Notebook } from './notebook.js';

const Edit = z.object({
  path: z.string().refine((path) => extensionOf(path) === '.ipynb', 'Expected an .ipynb file'),
  action: z.enum(['replace', 'insert', 'delete', 'append']).default('replace'),
  cell_index: optionalCount.describe('From 0'),
  content: z.string().optional(),
  cell_type: CellType.optional(),
});
type Edit = z.infer<typeof Edit>;

export const notebookEdit = defineTool({
  name: 'notebook_edit',
  description: 'Change a cell of a Jupyter notebook. Adding a cell creates a missing notebook.',
  effect: 'write',
  input: Edit,
  needs: (edit) => ({ writes: [edit.path], preview: previewOf(edit) }),

  async run(edit, { resolvePath }: AssistantContext): Promise<string> {
    const file = resolvePath(edit.path);
    const adds = edit.action === 'append' || edit.action === 'insert';
    const isNew = adds && !file.workspace.locate(file.path).stats;
    const notebook = new Notebook(edit.path, isNew ? undefined : await readJson(file));
    const done = apply(edit, notebook);
    await save(file, notebook.toString());
    return `${done} ${isNew ? 'the new ' : ''}${edit.path}. Cells now: ${notebook.count}.`;
  },
});

function previewOf({ action, cell_index, cell_type, content }: Edit): string {
  const place = action === 'append' ? 'append a cell' : `${action} cell ${cell_index}`;
  const change = cell_type ? `${place} (${cell_type})` : place;
  return content === undefined ? change : `${change}:\n${content}`;
}

async function readJson(file: ResolvedPath): Promise<string> {
  const bytes = asBuffer((await loadDocument(file)).bytes);
  const json = await decode(bytes, { isMarkup: false });
  if (json.includes(UNDECODED) && !isUtf8(bytes)) {
    throw new ToolError(`${file.path} is not in UTF-8, as a notebook must be.`);
  }
  return json;
}

function apply({ action, cell_index, content, cell_type }: Edit, notebook: Notebook): string {
  const index = action === 'append' ? notebook.count : cell_index;
  if (index === undefined) throw new ToolError(`To ${action} a cell, give cell_index.`);
  if (action === 'delete') {
    notebook.delete(index);
    return `Deleted cell ${index} of`;
  }
  if (action === 'replace' && (content ?? cell_type) !== undefined) {
    notebook.replace(index, content, cell_type);
    return `Replaced cell ${index} of`;
  }
  if (content === undefined) throw new ToolError(`To ${action} a cell, give content.`);
  notebook.insert(index, content, cell_type);
  return `Added cell ${index} to`;
}
