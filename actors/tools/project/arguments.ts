import { z } from 'zod';

/** Models also know `path` as `file_path`. The schema that they are shown has only the first. */
export function withFilePath<Input>(schema: z.ZodType<Input>): z.ZodType<Input> {
  return z.preprocess((args) => {
    const { file_path, ...rest } = args as Record<string, unknown>;
    return file_path && !rest.path ? { ...rest, path: file_path } : rest;
  }, schema);
}
