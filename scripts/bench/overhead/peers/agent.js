// What every peer's agent is given.
import { openSync, readFileSync, readSync } from 'node:fs';

export const MODEL = 'scripted';
export const API_KEY = 'unused';
export const INSTRUCTIONS = 'Use the tools, then give the final answer.';

export const TOOL = { name: 'read_file', description: 'Read lines of a text file.' };

export const PARAMETERS = {
  type: 'object',
  properties: { path: { type: 'string' }, offset: { type: 'number' }, limit: { type: 'number' } },
  required: ['path', 'offset', 'limit'],
  additionalProperties: false,
};

/** The same as `PARAMETERS`. The caller brings zod, which not every peer loads. */
export function schemaIn(z) {
  return z.object({ path: z.string(), offset: z.number(), limit: z.number() });
}

/** The cheapest real read, in the peers' favour: one system call, on lines of one length. */
export function lineReader(path) {
  const line = Buffer.alloc(readFileSync(path).indexOf('\n') + 1);
  const file = openSync(path);
  return async ({ offset }) => {
    readSync(file, line, { position: (offset - 1) * line.length });
    return line.toString();
  };
}
