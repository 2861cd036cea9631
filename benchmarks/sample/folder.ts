import { fileURLToPath } from 'node:url';

/** A small invented data set in GAIA's layout. */
export const SAMPLE_FOLDER = fileURLToPath(
  new URL('.', import.meta.resolve('#assets/sample/metadata.jsonl')),
);
