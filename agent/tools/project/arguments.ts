import { z } from 'zod';

/** Models also know `path` as `file_path`. The schema that they are shown has only the first. */
export function withFilePath<Input>(schema: z.ZodType<Input>): z.ZodType<Input> {
  return z.preprocess((args) => {
    const { file_path, ...rest } = args as Record<string, unknown>;
    return file_path && !rest.path ? { ...rest, path: file_path } : rest;
  }, schema);
}

/** One of some words, in any letter case, or another word that models use for it. */
export function wordOf<const Word extends string>(
  words: readonly Word[],
  synonyms: Record<string, NoInfer<Word>> = {},
): z.ZodType<Word> {
  return z.preprocess((given) => {
    const word = typeof given === 'string' ? given.trim().toLowerCase() : '';
    return Object.hasOwn(synonyms, word) ? synonyms[word] : word;
  }, z.enum(words));
}
