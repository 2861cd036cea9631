import { appendFile } from 'node:fs/promises';
import { setTimeout as pause } from 'node:timers/promises';

/** So that some crashes fall between a write's effect and its result. */
const LINGER_MS = 100;

export default ({ z }) => ({
  tools: [
    {
      name: 'leave_mark',
      description: 'Add a line to effects.txt.',
      effect: 'write',
      input: z.object({}),
      async run(_, { workspace }) {
        await appendFile(workspace.resolve('effects.txt'), 'ran\n');
        return pause(LINGER_MS, 'Done.');
      },
    },
  ],
});
