import { fingerprint } from '../../../protocol/codec.js';

/** What providers allow in a tool's name. */
const MAX_NAME_CHARS = 64;
const NOT_IN_A_NAME = /[^\w-]/g;
const SUFFIX_CHARS = 6;

/** The tool's own name if it is free and fit for a model, and else one made from it. */
export function freeName(server: string, tool: string, taken: ReadonlySet<string>): string {
  const [plain, prefixed] = [tool, `${server}_${tool}`].map((name) =>
    name.replace(NOT_IN_A_NAME, '_'),
  ) as [string, string];
  const isFree = (name: string): boolean => name.length <= MAX_NAME_CHARS && !taken.has(name);
  const suffix = fingerprint(server, tool).slice(0, SUFFIX_CHARS);
  return [plain, prefixed].find(isFree) ?? plain.slice(0, MAX_NAME_CHARS - SUFFIX_CHARS) + suffix;
}
