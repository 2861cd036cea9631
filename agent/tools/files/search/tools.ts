// A model's pattern can backtrack for hours, a glob's too, so both searches run in a child.
import { resolve } from 'node:path';
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import { defineTool } from '../../tool.js';
import { inChild } from '../in-child.js';

const MAX_PATTERN_CHARS = 2000;
const GLOB_TIME_LIMIT_MS = 15_000;

export const pattern = z
  .string()
  .refine((text) => text !== '', 'The pattern is empty')
  .refine((text) => text.length <= MAX_PATTERN_CHARS, 'The pattern is too long');

export const glob = defineTool({
  name: 'glob',
  description: 'Find files by a pattern such as **/*.csv.',
  effect: 'read',
  input: z.object({ pattern, path: z.string().optional() }),

  run(input, { workspace, signal }): Promise<string> {
    const job = {
      module: bundled('glob'),
      name: 'findFiles',
      input: { ...input, root: resolve(workspace.root) },
      timeLimitMs: GLOB_TIME_LIMIT_MS,
    };
    return inChild(job, signal);
  },
});

export const grep = defineTool({
  name: 'grep',
  description: 'Find lines in files and documents by a regular expression.',
  effect: 'read',
  input: z.object({
    pattern,
    path: z.string().optional(),
    glob: pattern.optional(),
    ignore_case: z.boolean().optional(),
  }),

  run(input, { workspace, signal }): Promise<string> {
    const job = {
      module: bundled('grep'),
      name: 'findLines',
      input: { ...input, root: resolve(workspace.root) },
    };
    return inChild(job, signal);
  },
});
