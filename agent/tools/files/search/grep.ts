import { createContext, Script } from 'node:vm';
import { messageOf } from '../../../../protocol/errors.js';
import { someOf } from '../../../text/clip.js';
import { ToolError } from '../../tool.js';
import { Workspace } from '../../workspace.js';
import { loadDocument, missing } from '../disk.js';
import { documentToText } from '../formats/document.js';
import { filesUnder } from './glob.js';

const MAX_MATCHES = 100;
const MAX_EXCERPT_CHARS = 300;
const CHARS_BEFORE_MATCH = 100;
const MATCH_TIME_LIMIT_MS = 3000;
/** How Python and most other engines ask to ignore case. */
const IGNORE_CASE_PREFIX = '(?i)';

interface Query {
  root: string;
  pattern: string;
  path?: string;
  glob?: string;
  ignore_case?: boolean;
}

/** Searches the text that read_file shows, so a match's line number is an `offset` there. */
export async function findLines(query: Query): Promise<string> {
  const { root, path = '.', glob } = query;
  const expression = compile(query);
  const workspace = new Workspace(root);
  const { names, stats, inside } = workspace.locate(path);
  if (!stats) throw await missing(workspace, names);
  const inFolder = stats.isDirectory();
  const files = inFolder ? filesUnder(workspace, names, glob) : [[...names, ...inside].join('/')];

  const found: string[] = [];
  const skipped: string[] = [];
  for await (const file of files) {
    const text = await textOf(workspace, file).catch((error: unknown) => {
      if (!inFolder) throw error;
      skipped.push(file);
      return '';
    });
    const matches = withTimeLimit(() => matchesIn(linesIn(text), expression, MAX_MATCHES + 1));
    found.push(...matches.map(({ index, shown }) => `${file}:${index + 1}:${shown}`));
    if (found.length > MAX_MATCHES) break;
  }

  const lines = found.length > 0 ? found.slice(0, MAX_MATCHES) : ['No lines match.'];
  if (found.length > MAX_MATCHES) {
    lines.push(`[Stopped at ${MAX_MATCHES} lines. Narrow the pattern or the path.]`);
  }
  if (skipped.length > 0) lines.push(`[Not readable as text: ${someOf(skipped)}.]`);
  return lines.join('\n');
}

export function compile({ pattern, ignore_case }: Pick<Query, 'pattern' | 'ignore_case'>): RegExp {
  const hasPrefix = pattern.startsWith(IGNORE_CASE_PREFIX);
  const source = hasPrefix ? pattern.slice(IGNORE_CASE_PREFIX.length) : pattern;
  // Unicode mode refuses harmless escapes such as `\-`, so it is on only where it is needed.
  const needsUnicode = /\\[pPu]\{|[\u{10000}-\u{10FFFF}]/u.test(source);
  return new RegExp(source, (hasPrefix || ignore_case ? 'i' : '') + (needsUnicode ? 'u' : ''));
}

export async function textOf(workspace: Workspace, path: string): Promise<string> {
  return documentToText(await loadDocument({ workspace, path }));
}

export function linesIn(text: string): string[] {
  const lines = text.split('\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export interface Match {
  /** Of the line, from 0. */
  index: number;
  shown: string;
}

/** Call it within `withTimeLimit`. */
export function matchesIn(lines: string[], expression: RegExp, most: number): Match[] {
  const found: Match[] = [];
  for (const [index, line] of lines.entries()) {
    const at = line.search(expression);
    if (at !== -1) found.push({ index, shown: excerpt(line, at) });
    if (found.length >= most) break;
  }
  return found;
}

export function excerpt(line: string, at: number): string {
  if (line.length <= MAX_EXCERPT_CHARS) return line;
  const start = Math.max(0, at - CHARS_BEFORE_MATCH);
  const column = Buffer.byteLength(line.slice(0, start)) + 1;
  const part = line.slice(start, start + MAX_EXCERPT_CHARS).toWellFormed();
  return `[part, from column=${column}] ${part}`;
}

const timed = { script: new Script('work()'), context: createContext() };

/** A script's timeout is the only thing that interrupts a running regular expression. */
export function withTimeLimit<T>(work: () => T): T {
  timed.context.work = work;
  try {
    return timed.script.runInContext(timed.context, { timeout: MATCH_TIME_LIMIT_MS }) as T;
  } catch (error) {
    throw new ToolError(
      `The pattern is too slow (${messageOf(error)}). Avoid nested repeats such as (a+)+.`,
    );
  } finally {
    timed.context.work = undefined;
  }
}
