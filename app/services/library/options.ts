import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { InputError } from '../../../protocol/errors.js';
import { MAX_TASK_CHARS } from '../../../protocol/skills.js';

const MAX_WORKERS = 256;
const MAX_TOOL_CALLS = 10_000;

const Id = z.string().min(1);
const Signal = z.instanceof(AbortSignal).optional();
const Warn = z.custom<(warning: string) => void>((value) => typeof value === 'function');

const PluginPath = z
  .union([z.string(), z.instanceof(URL)])
  .transform(String)
  .transform((given) => (given.startsWith('file:') ? fileURLToPath(given) : resolve(given)))
  .refine((path) => !isThisProgram(path), 'must be a module of its own, and not the program');

export const OpenOptions = z.strictObject({
  name: z.string().regex(/^[\w-]{1,80}$/, 'must be 1 to 80 letters, digits, "_" and "-"'),
  plugins: z.array(PluginPath).default([]),
  builtInTools: z.array(z.string()).default([]),
  nats: z.string().optional(),
  env: z.record(z.string(), z.string().optional()).default({}),
  workers: z.int().min(1).max(MAX_WORKERS).default(1),
  warn: Warn.optional(),
});

export const AskOptions = z.strictObject({ id: Id, messageId: Id.optional(), signal: Signal });

export const RunOptions = z.strictObject({
  id: Id.optional(),
  task: z.string().max(MAX_TASK_CHARS).regex(/\S/, 'must not be empty'),
  instructions: z.string().max(MAX_TASK_CHARS).default('Do the task, and reply with the result.'),
  tools: z.array(z.string()).optional(),
  maxToolCalls: z.int().min(0).max(MAX_TOOL_CALLS).optional(),
  signal: Signal,
});

export function checked<Options>(schema: z.ZodType<Options>, given: unknown, of: string): Options {
  const { data, error } = schema.safeParse(given);
  if (error) throw new InputError(`Wrong options for ${of}.\n${z.prettifyError(error)}`);
  return data;
}

/** Its import would wait for the very call that imports it. */
function isThisProgram(path: string): boolean {
  try {
    return realpathSync(path) === realpathSync(process.argv[1] ?? '');
  } catch {
    return false;
  }
}
