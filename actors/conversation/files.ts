import type { ActorContext } from '../../runtime/actor.js';
import { wrapEvidence } from '../../agent/text/evidence.js';
import { withoutSecrets } from '../skills/clearance.js';
import { follow } from '../../agent/tools/permissions/paths.js';
import type { SkillServices } from '../skills/run.js';
import { clip } from '../../agent/text/clip.js';
import type { ToolContext } from '../../agent/tools/tool.js';
import { Toolbox } from '../../agent/tools/toolbox.js';

/** For all the files of a message together. */
const MAX_SHOWN_CHARS = 16_000;
const MIN_SHOWN_CHARS = 200;
/** `read_file` adds a line or two that say how to read on. */
const FRAME_CHARS = 500;

const HEADING = 'The user attached these files. Each may be read further at its path.';

/** The start of each file, as `read_file` gives it. */
export async function showFiles(
  paths: string[],
  { step }: ActorContext,
  services: SkillServices,
): Promise<string | undefined> {
  if (paths.length === 0) return undefined;
  const { readFile } = await import('../../agent/tools/files/read-file.js');
  const reader = new Toolbox([readFile]);
  const maxChars = Math.max(Math.floor(MAX_SHOWN_CHARS / paths.length), MIN_SHOWN_CHARS);

  async function read(path: string, signal: AbortSignal): Promise<string> {
    const context = { workspace: follow('/', path).workspace, signal } as ToolContext;
    const { text } = await reader.run(readFile.name, { path, max_chars: maxChars }, context);
    return clip(withoutSecrets(text, services.secrets), maxChars + FRAME_CHARS);
  }

  const items = [];
  for (const [index, path] of paths.entries()) {
    items.push({ path, text: await step(`file-${index}`, 'read', (signal) => read(path, signal)) });
  }
  return `${HEADING}\n${wrapEvidence('files', items)}`;
}
