import type { ContextOverflowError } from '../model/errors.js';
import type { ToolSpec } from '../model/model.js';
import { wireBytes } from './size.js';

/** Past this share of a window, no cut of the conversation leaves room to work in. */
const MAX_TOOLS_SHARE = 0.6;
const MIN_TOOLS = 4;

/**
 * How many tools to keep, if the provider's figures show that their schemas crowd its window.
 * The first stay, since the file, code and web tools come first.
 */
export function toolsThatFit(
  { tokens: { window, prompt } }: ContextOverflowError,
  tools: readonly ToolSpec[],
  viewBytes: number,
): number | undefined {
  if (!window || !prompt || tools.length < 2 * MIN_TOOLS) return undefined;
  const toolBytes = wireBytes(tools);
  const toolTokens = (prompt * toolBytes) / (toolBytes + viewBytes);
  return toolTokens > window * MAX_TOOLS_SHARE ? Math.ceil(tools.length / 2) : undefined;
}

export function fewerToolsWarning(kept: readonly ToolSpec[]): string {
  const names = kept.map(({ name }) => name).join(', ');
  return (
    `The model's context has no room for all the tools, so a task went on with ${names}. ` +
    'Give the model a larger context, or choose with --tools.'
  );
}
