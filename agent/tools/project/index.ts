import type { Machine } from '../assistant-context.js';
import type { Tool } from '../tool.js';
import { edit } from './edit.js';
import { changingTools } from './git/changing.js';
import { readingTools } from './git/reading.js';
import { read } from './read.js';
import { searchTools } from './search/tools.js';
import { runTests } from './tests/tool.js';
import { write } from './write.js';

export function projectTools(machine: Machine): Tool[] {
  return [
    ...[read, edit, write],
    ...searchTools(machine),
    runTests(machine),
    ...readingTools(machine),
    ...changingTools(machine),
  ];
}
