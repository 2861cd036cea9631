import { constants, copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { partsOf } from '../../protocol/address.js';
import type { Attachment } from '../../protocol/task.js';
import type { ActorContext, Files, Step } from '../../runtime/actor.js';

/** Keeps a task's files in a folder, from one run of its handler to the next. */
export interface Workplace {
  folder: string;
  /** For steps that use the folder. Their results must be objects. */
  step: Step;
  close(): Promise<void>;
}

export type OpenWorkplace = (
  context: ActorContext,
  attachment: Attachment | null,
) => Promise<Workplace>;

export async function copyIn(files: Files, hash: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await copyFile(await files.pathOf(hash), path, constants.COPYFILE_FICLONE);
}

/** For tasks that always resume on this machine: the folder simply stays. */
export function lastingWorkplaces(root: string): OpenWorkplace {
  return async ({ self, step, files }, attachment) => {
    const { scope, id } = partsOf(self);
    const folder = join(root, scope, id);
    await step('workspace', 'read', async () => {
      await mkdir(folder, { recursive: true });
      if (attachment) await copyIn(files, attachment.hash, join(folder, attachment.name));
    });
    return { folder, step, close: () => Promise.resolve() };
  };
}
