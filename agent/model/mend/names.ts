import type { ToolSpec } from '../model.js';

const MAX_NAME_CHARS = 64;
const MAX_WRITTEN_CHARS = 256;

function simplify(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '');
}

/** Finds the tool that is meant by `functions.read_file:0`, `ReadFile` or `read_file<|channel|>`. */
export function findTool(written: string, tools: readonly ToolSpec[]): ToolSpec | undefined {
  const exact = tools.find((tool) => tool.name === written);
  if (exact) return exact;

  const bare = written.slice(0, MAX_WRITTEN_CHARS).replace(/(<|\(|:\d).*/s, '');
  const name = simplify(bare.replace(/^.*[.:/]/s, ''));
  const isMeant = (candidate: string): boolean => simplify(candidate) === name;
  const alike = tools.filter((tool) => isMeant(tool.name) || tool.aliases?.some(isMeant));
  return alike.length === 1 ? alike[0] : undefined;
}

/** Strict servers check the names of past calls too, so one bad name would spoil the history. */
export function safeName(written: string): string {
  return written.slice(0, MAX_NAME_CHARS).replace(/[^\w-]/g, '_') || 'unnamed';
}
