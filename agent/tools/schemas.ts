// Every word of a schema is paid for in every prompt, so these keep their bounds out of it.
import { z } from 'zod';

export const optionalText = z.string().trim().optional();

export const optionalCount = z
  .int()
  .refine((number) => number >= 0, 'Expected 0 or more')
  .optional();

/** Linux takes no longer argument than 128 KiB. */
const MAX_COMMAND_BYTES = 100_000;

export const shellText = z
  .string()
  .refine((text) => !text.includes('\0'), 'A command cannot hold a NUL character')
  .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, 'Too long. Put it in a file');
