import type { AssistantTool, Machine } from '../../skills/tool.js';

export function documentTools(machine: Machine): AssistantTool[] {
  void machine;
  return [];
}
