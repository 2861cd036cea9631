import type { AssistantTool, Machine } from '../skills/tool.js';

export function organiserTools(machine: Machine): AssistantTool[] {
  void machine;
  return [];
}
