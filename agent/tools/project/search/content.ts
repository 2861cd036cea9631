import { compile, excerpt, matchesIn, withTimeLimit, type Match } from '../../files/search/grep.js';
import { isOfType } from './languages.js';
import { LEFT_OUT, Tree, type Start } from './tree.js';

/** Each time limit starts a thread, so one covers many small files. */
const BATCH_CHARS = 1_000_000;

export interface ListQuery extends Start {
  pattern?: string;
  most: number;
}

export async function listFiles(query: ListQuery): Promise<string> {
  const tree = new Tree(query);
  const shown: string[] = [];
  let count = 0;
  for await (const file of tree.files(query.pattern)) {
    if (++count <= query.most) shown.push(file);
  }
  if (count === 0) return tree.report(['No files match.'], [LEFT_OUT]);
  const rest = `${shown.length} of ${count} files. Narrow the pattern, or raise max_results.`;
  return tree.report(shown, count > shown.length ? [rest] : []);
}

export interface ContentQuery extends Start {
  pattern: string;
  glob?: string;
  file_type?: string;
  ignore_case?: boolean;
  context: number;
  mode: 'content' | 'files_with_matches' | 'count';
  most: number;
}

export async function searchContent(query: ContentQuery): Promise<string> {
  const { mode, most } = query;
  const tree = new Tree(query);
  const shown: string[] = [];
  let room = most;

  for await (const { file, lines, matches } of matchingFiles(tree, query)) {
    if (mode === 'content') {
      shown.push(...inContext(file, lines, matches.slice(0, room), query.context));
    } else if (room > 0) {
      shown.push(mode === 'count' ? `${file}:${matches.length}` : file);
    }
    room -= mode === 'content' ? matches.length : 1;
    if (room < 0) {
      return tree.report(shown, [`Stopped at ${most}. Narrow the search, or raise max_results.`]);
    }
  }
  return shown.length > 0 ? tree.report(shown) : tree.report(['No lines match.'], [LEFT_OUT]);
}

interface Text {
  file: string;
  lines: string[];
}

async function* matchingFiles(
  tree: Tree,
  query: ContentQuery,
): AsyncGenerator<Text & { matches: Match[] }> {
  const expression = compile(query);
  const needed = { content: query.most + 1, files_with_matches: 1, count: Infinity }[query.mode];
  for await (const batch of batchesOf(tree, query)) {
    const searched = withTimeLimit(() =>
      batch.map((text) => ({ ...text, matches: matchesIn(text.lines, expression, needed) })),
    );
    yield* searched.filter(({ matches }) => matches.length > 0);
  }
}

async function* batchesOf(tree: Tree, { glob, file_type }: ContentQuery): AsyncGenerator<Text[]> {
  const isWanted = file_type ? isOfType(file_type) : (): boolean => true;
  const batch: Text[] = [];
  let chars = 0;
  for await (const file of tree.files(glob)) {
    if (!isWanted(file)) continue;
    const lines = await tree.lines(file);
    batch.push({ file, lines });
    for (const line of lines) chars += line.length + 1;
    if (chars < BATCH_CHARS) continue;
    yield batch.splice(0);
    chars = 0;
  }
  yield batch;
}

/** As grep does, it marks a match with colons and a line beside it with dashes. */
function inContext(file: string, lines: string[], matches: Match[], context: number): string[] {
  const shown = new Map<number, string>();
  for (const { index, shown: text } of matches) {
    const first = Math.max(0, index - context);
    for (const [step, line] of lines.slice(first, index + context + 1).entries()) {
      const at = first + step;
      if (!shown.has(at)) shown.set(at, `${file}-${at + 1}-${excerpt(line, 0)}`);
    }
    shown.set(index, `${file}:${index + 1}:${text}`);
  }
  return [...shown.values()];
}
