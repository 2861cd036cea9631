import { join } from 'node:path';
import { z } from 'zod';
import { someOf } from '../../../text/clip.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { Lines, pageOf } from '../../files/page.js';
import { privacyOf } from '../../permissions/sensitive.js';
import { optionalCount } from '../../schemas.js';
import { defineTool, type Tool } from '../../tool.js';
import { withFilePath } from '../arguments.js';
import { NOT_IN_SUBMODULES, pathInFolder, pathspecOf, Repository } from './repository.js';

const PAGE_CHARS = 20_000;
const MAX_COMMITS = 1000;
const DIFF = [
  ...['diff', '--no-ext-diff', '--no-textconv', NOT_IN_SUBMODULES, '--submodule=short'],
  ...['--no-color', '--relative', '--src-prefix=a/', '--dst-prefix=b/'],
];
const COUNT_LINES = ['--numstat', '--no-renames', '-z'];

const offset = optionalCount.describe('First line to show');

export function paged(text: string, from?: number): string {
  const request = { offset: from || 1, column: 1, limit: Infinity, maxChars: PAGE_CHARS };
  // These tools take no column, so the rest of a line that fills a page is passed over.
  return pageOf(new Lines(Buffer.from(text)), request).replace(
    /offset=(\d+), column=\d+\.\]$/,
    (_, line: string) => `offset=${Number(line) + 1}.]`,
  );
}

export function readingTools(machine: Machine): Tool[] {
  const status = defineTool({
    name: 'git_status',
    description: 'Show the branch and the changed files.',
    effect: 'read',
    input: z.object({ offset }),

    async run(input, { job, signal }: AssistantContext): Promise<string> {
      const repository = await Repository.open(job.folder, machine, signal);
      const text = await repository.read([
        ...['-c', 'status.relativePaths=true', 'status', '--short', '--branch'],
        ...['--untracked-files=normal', NOT_IN_SUBMODULES, '--', '.'],
      ]);
      const isClean = !text.trimEnd().includes('\n');
      return paged(isClean ? `${text}No changes.` : text, input.offset);
    },
  });

  const diff = defineTool({
    name: 'git_diff',
    description: 'Show the changes that are not staged, or those that are.',
    effect: 'read',
    input: withFilePath(
      z.object({ staged: z.boolean().optional(), path: z.string().optional(), offset }),
    ),
    needs: ({ path }, job) => ({ reads: [`./${pathInFolder(job.folder, path || '.')}`] }),

    async run(input, { job, signal, resolvePath }: AssistantContext): Promise<string> {
      const path = pathInFolder(job.folder, input.path || '.');
      resolvePath(`./${path}`);
      const repository = await Repository.open(job.folder, machine, signal);
      const command = input.staged ? [...DIFF, '--cached'] : DIFF;
      const within = ['--', pathspecOf(path)];
      // A list of names alone would also hold files that were only touched.
      const counts = await repository.list([...command, ...COUNT_LINES, ...within]);
      const changed = counts.map((entry) => entry.replace(/^\S+\t\S+\t/, ''));

      const whyPrivate = privacyOf(join(job.folder, path), machine.home);
      const hidden = changed.filter((file) => file !== path && whyPrivate(join(job.folder, file)));
      const excluded = hidden.map((file) => `:(exclude,literal)${file}`);
      const text = await repository.read([...command, ...within, ...excluded]);
      if (hidden.length > 0) {
        return paged(
          `[Left out, since they may hold keys: ${someOf(hidden)}.]\n${text}`,
          input.offset,
        );
      }
      const none = input.staged ? 'Nothing is staged.' : 'No unstaged changes to tracked files.';
      return paged(text || none, input.offset);
    },
  });

  const log = defineTool({
    name: 'git_log',
    description: 'Show the last n commits.',
    effect: 'read',
    input: z.object({ n: optionalCount, oneline: z.boolean().optional(), offset }),

    async run({ n, oneline = true, ...input }, { job, signal }: AssistantContext): Promise<string> {
      const repository = await Repository.open(job.folder, machine, signal);
      if (!(await repository.hasCommits())) return 'There are no commits yet.';
      const text = await repository.read([
        ...['log', '--no-show-signature', '--no-color', '--encoding=UTF-8', '--date=iso'],
        `--max-count=${Math.min(n || 10, MAX_COMMITS)}`,
        // Spelled out, since a format from the repository's settings could check signatures.
        oneline
          ? '--format=%h %s'
          : '--format=commit %H%nAuthor: %an <%ae>%nDate: %ad%n%n%w(0,4,4)%B',
        ...(repository.prefix ? ['--', '.'] : ['--']),
      ]);
      return paged(text || 'No commit has touched this folder.', input.offset);
    },
  });

  return [status, diff, log];
}
