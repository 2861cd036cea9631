import type { Machine } from '../../../agent/tools/assistant-context.js';
import type { Tool } from '../../../agent/tools/tool.js';
import { MEMORY_TOOLS } from './memory.js';
import { PREFERENCE_TOOLS } from './preferences.js';
import { taskTools } from './tasks.js';
import { eventTools, scheduleTools } from './triggers.js';

export function organiserTools(machine: Machine): Tool[] {
  return [
    ...taskTools(machine),
    ...MEMORY_TOOLS,
    ...scheduleTools(machine),
    ...eventTools(machine),
    ...PREFERENCE_TOOLS,
  ];
}
