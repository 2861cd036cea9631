import { basename, relative } from 'node:path';
import { definitionIn, isCode, languageOf } from './languages.js';
import { LEFT_OUT, Tree, type Start } from './tree.js';

const MAX_LINES = 400;
const MAX_FILES_OF_A_FOLDER = 30;
const MAX_FOLDERS_OF_A_FOLDER = 100;
const MAX_SYMBOLS_OF_A_FILE = 8;

export interface MapQuery extends Start {
  depth: number;
  hasSummary: boolean;
}

interface Folder {
  folders: Map<string, Folder>;
  files: string[];
  /** The files at any depth. */
  count: number;
}

interface Row {
  text: string;
  file?: string;
}

export async function mapProject(query: MapQuery): Promise<string> {
  const tree = new Tree(query);
  const top = emptyFolder();
  const languages = new Map<string, number>();
  for await (const file of tree.files()) {
    add(top, relative(query.path, file).split('/').slice(0, -1), file);
    const [name = 'other'] = languageOf(file)?.names ?? [];
    languages.set(name, (languages.get(name) ?? 0) + 1);
  }
  if (top.count === 0) return tree.report(['There are no files here.'], [LEFT_OUT]);

  // Every folder at a lesser depth tells more than the first few folders in full.
  let { depth } = query;
  while (depth > 1 && rowsOf(top, depth).length > MAX_LINES) depth--;
  const counts = [...languages].sort(([, a], [, b]) => b - a).map(([name, n]) => `${n} ${name}`);
  const lines = [`${query.path}: ${filesIn(top)} (${counts.join(', ')})`];
  for (const { text, file } of rowsOf(top, depth)) {
    lines.push(query.hasSummary && file ? text + (await summaryOf(tree, file)) : text);
  }
  const cut = `Shown to depth ${depth}. For more, name a folder in path.`;
  return tree.report(lines, depth < query.depth ? [cut] : []);
}

function emptyFolder(): Folder {
  return { folders: new Map(), files: [], count: 0 };
}

function add(folder: Folder, [name, ...deeper]: string[], file: string): void {
  folder.count++;
  if (name === undefined) return void folder.files.push(file);
  const child = folder.folders.get(name) ?? emptyFolder();
  folder.folders.set(name, child);
  add(child, deeper, file);
}

function rowsOf({ folders, files }: Folder, depth: number, indent = ''): Row[] {
  const more = (count: number, things: string): Row[] =>
    count > 0 ? [{ text: `${indent}… ${count} more ${things}` }] : [];
  return [
    ...[...folders].slice(0, MAX_FOLDERS_OF_A_FOLDER).flatMap(([name, folder]): Row[] => {
      if (depth === 1) return [{ text: `${indent}${name}/ (${filesIn(folder)})` }];
      return [{ text: `${indent}${name}/` }, ...rowsOf(folder, depth - 1, `${indent}  `)];
    }),
    ...more(folders.size - MAX_FOLDERS_OF_A_FOLDER, 'folders'),
    ...files
      .slice(0, MAX_FILES_OF_A_FOLDER)
      .map((file) => ({ text: indent + basename(file), file })),
    ...more(files.length - MAX_FILES_OF_A_FOLDER, 'files'),
  ];
}

function filesIn({ count }: Folder): string {
  return count === 1 ? '1 file' : `${count} files`;
}

/** The types and functions that a file defines at its top level. */
async function summaryOf(tree: Tree, file: string): Promise<string> {
  const language = languageOf(file);
  if (!language || !isCode(language)) return '';
  const names = (await tree.lines(file)).flatMap((line) => {
    const defined = /^\S/.test(line) ? definitionIn(line, language) : undefined;
    return defined && defined.kind !== 'variable' ? [defined.name] : [];
  });
  if (names.length > MAX_SYMBOLS_OF_A_FILE) names.splice(MAX_SYMBOLS_OF_A_FILE, Infinity, '…');
  return names.length > 0 ? `: ${names.join(', ')}` : '';
}
