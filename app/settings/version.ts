import { readFileSync } from 'node:fs';

const manifest = readFileSync(new URL(import.meta.resolve('lilith/package.json')), 'utf8');

export const VERSION = (JSON.parse(manifest) as { version: string }).version;
