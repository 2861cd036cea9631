import type { Machine } from '../assistant-context.js';
import { ToolError } from '../tool.js';

export function hasDisplay({ environment }: Machine): boolean {
  return process.platform === 'darwin' || !!(environment.DISPLAY || environment.WAYLAND_DISPLAY);
}

export function requireDisplay(machine: Machine): void {
  if (hasDisplay(machine)) return;
  throw new ToolError(
    'There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. The browser tool needs none.',
  );
}
