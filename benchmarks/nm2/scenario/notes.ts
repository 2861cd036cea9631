import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { defineTool, ToolError, type Tool } from '../../../agent/tools/tool.js';
import { fingerprint } from '../../../protocol/codec.js';
import { codeOf } from '../../../protocol/errors.js';

export const NOTES_TOOL = 'notes';
const MAX_NOTES_CHARS = 20_000;

export const NOTES = {
  name: NOTES_TOOL,
  description: 'A file of your notes on this user. It is kept between conversations.',
  input: z.strictObject({
    action: z.enum(['read', 'append', 'replace']),
    text: z.string().optional().describe('For append and replace.'),
  }),
};

/** Each user has a file of their own in the trial's folder. */
export function notesTool(folder: string, user: string): Tool {
  const path = join(folder, `notes-${fingerprint(user)}.md`);
  return defineTool({
    ...NOTES,
    // A second run would append twice.
    effect: 'write',
    async run({ action, text }) {
      const notes = await readNotes(path);
      if (action === 'read') {
        return notes === '' ? 'There are no notes.' : wrapEvidence('notes', [{ text: notes }]);
      }
      if (text === undefined) throw new ToolError(`To ${action}, give text.`);
      const changed = action === 'append' && notes !== '' ? `${notes}\n${text}` : text;
      if (changed.length > MAX_NOTES_CHARS) {
        throw new ToolError(`Notes hold ${MAX_NOTES_CHARS} characters. Replace them with fewer.`);
      }
      await writeFile(path, changed);
      return 'Saved.';
    },
  });
}

function readNotes(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  });
}
