import { createRequire } from 'node:module';

export const VERSION = (
  createRequire(import.meta.url)('lilith/package.json') as { version: string }
).version;
