import type { AssistantTool, Machine } from '../../skills/tool.js';
import { edit } from './edit.js';
import { read } from './read.js';
import { write } from './write.js';

export function projectTools(machine: Machine): AssistantTool[] {
  void machine;
  return [read, edit, write];
}
