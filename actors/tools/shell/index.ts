import type { AssistantTool, Machine } from '../../skills/tool.js';

export function shellTools(machine: Machine): AssistantTool[] {
  void machine;
  return [];
}
