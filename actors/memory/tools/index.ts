// The `nm2_*` tools, by which a model reads and changes one user's memory.
import type { z } from 'zod';
import type { ToolSpec } from '../../../agent/model/model.js';
import type { Tool } from '../../../agent/tools/tool.js';
import { specOf } from '../../../agent/tools/toolbox.js';
import { admin, ADMIN } from './admin.js';
import type { Call, MemoryBinding } from './binding.js';
import { read, READ } from './read.js';
import { write, WRITE } from './write.js';

export {
  CONSENT_ACTIONS,
  type ConsentRequest,
  type MemoryBinding,
  type ToolMemory,
} from './binding.js';

export const MEMORY_TOOL_NAMES = [READ.name, WRITE.name, ADMIN.name];

/** The same for every user and in every mode. */
export function memoryToolSpecs(): ToolSpec[] {
  return [READ, WRITE, ADMIN].map(specOf);
}

/** `nm2_read`, `nm2_write` and `nm2_admin`, for one user. */
export function memoryTools(binding: MemoryBinding): Tool[] {
  function bind<Input extends z.ZodType>(
    spec: Pick<Tool<Input>, 'name' | 'description' | 'input'>,
    act: (call: Call, input: z.output<Input>) => Promise<string>,
  ): Tool<Input> {
    return {
      ...spec,
      // Safe to repeat: each change is an ask, which takes effect once however often it is replayed.
      effect: 'read',
      // No file changes, but a change must run alone and in its turn.
      changesFiles: () => spec.name !== READ.name,
      async run(input, { stepName }) {
        if (binding.mode === 'off') {
          return 'Memory is off. Nothing is stored, and nothing is found.';
        }
        return act({ binding, memory: binding.memoryFor(stepName), stepName }, input);
      },
    };
  }
  return [bind(READ, read), bind(WRITE, write), bind(ADMIN, admin)];
}
