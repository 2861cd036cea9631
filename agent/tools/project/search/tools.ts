// A model's pattern can backtrack for hours, and so can a line of .gitignore. So these run in a child.
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { defineTool, type RequiredAccess, type Tool } from '../../tool.js';
import { inChild } from '../../files/in-child.js';
import type { ResolveFile } from '../../files/read-file.js';
import { pattern } from '../../files/search/tools.js';
import { optionalCount, optionalText } from '../../schemas.js';
import { withFilePath, wordOf } from '../arguments.js';
import type * as jobs from './jobs.js';
import type { Start } from './tree.js';

const JOBS_MODULE = bundled('search-project');
const MAX_RESULTS = 1000;
const MAX_CONTEXT_LINES = 20;
const MAX_DEPTH = 12;

const path = z.string().optional();
const OutputMode = wordOf(['content', 'files_with_matches', 'count'], {
  files: 'files_with_matches',
  files_only: 'files_with_matches',
});
const SearchType = wordOf(
  ['all', 'definition', 'class', 'function', 'variable', 'import', 'reference'],
  { symbol: 'definition', method: 'function', usage: 'reference', references: 'reference' },
);

function readsPath(input: { path?: string }): RequiredAccess {
  return { reads: [input.path || '.'] };
}

/** Models write 0 for "the usual". */
function most({ max_results }: { max_results?: number }, usual: number): number {
  return Math.min(max_results || usual, MAX_RESULTS);
}

type Query<Name extends keyof typeof jobs> = Omit<Parameters<(typeof jobs)[Name]>[0], keyof Start>;

function runSearch<Name extends keyof typeof jobs>(
  name: Name,
  query: Query<Name> & Start,
  signal: AbortSignal,
): Promise<string> {
  return inChild({ module: JOBS_MODULE, name, input: query }, signal);
}

export const ListInput = withFilePath(
  z.object({ pattern: pattern.optional(), path, max_results: optionalCount }),
);

export function listTree(
  { workspace, path }: ReturnType<ResolveFile>,
  input: z.infer<typeof ListInput>,
  { home }: Machine,
  signal: AbortSignal,
): Promise<string> {
  const query = { ...input, most: most(input, 100), root: workspace.root, path, home };
  return runSearch('listFiles', query, signal);
}

export function searchTools({ home }: Machine): Tool[] {
  function search<Name extends keyof typeof jobs>(
    name: Name,
    query: Query<Name> & { path?: string },
    { resolvePath, signal }: AssistantContext,
  ): Promise<string> {
    const { workspace, path } = resolvePath(query.path || '.');
    return runSearch(name, { ...query, root: workspace.root, path, home }, signal);
  }

  const searchContent = defineTool({
    name: 'search_content',
    description: 'Find lines in files by a regular expression.',
    effect: 'read',
    input: withFilePath(
      z.object({
        pattern,
        path,
        glob: pattern.optional(),
        file_type: optionalText.describe('Such as py'),
        ignore_case: z.boolean().optional(),
        context: optionalCount.describe('Lines around a match'),
        output_mode: OutputMode.optional(),
        max_results: optionalCount,
      }),
    ),
    needs: (input) => readsPath(input),
    run(input, context: AssistantContext): Promise<string> {
      const around = Math.min(input.context ?? 0, MAX_CONTEXT_LINES);
      const mode = input.output_mode ?? 'content';
      const query = { ...input, context: around, mode, most: most(input, 50) };
      return search('searchContent', query, context);
    },
  });

  const codeSearch = defineTool({
    name: 'code_search',
    description: 'Find where a symbol is defined and used.',
    effect: 'read',
    input: withFilePath(
      z.object({
        query: pattern.describe('A name'),
        language: optionalText,
        search_type: SearchType.optional(),
        path,
        max_results: optionalCount,
      }),
    ),
    needs: (input) => readsPath(input),
    run(input, context: AssistantContext): Promise<string> {
      const query = { ...input, type: input.search_type ?? 'all', most: most(input, 20) };
      return search('searchCode', query, context);
    },
  });

  const projectMap = defineTool({
    name: 'project_map',
    description: "Outline a project's folders and files.",
    effect: 'read',
    input: withFilePath(
      z.object({
        path,
        depth: optionalCount,
        include_summary: z.boolean().optional().describe('Name what each file defines'),
      }),
    ),
    needs: (input) => readsPath(input),
    run(input, context: AssistantContext): Promise<string> {
      const depth = Math.min(input.depth || 3, MAX_DEPTH);
      const query = { ...input, depth, hasSummary: input.include_summary ?? false };
      return search('mapProject', query, context);
    },
  });

  return [searchContent, codeSearch, projectMap];
}
