import type { AssistantTool, Machine } from '../../skills/tool.js';

export function systemTools(machine: Machine): AssistantTool[] {
  void machine;
  return [];
}
