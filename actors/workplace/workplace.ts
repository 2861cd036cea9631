import { existsSync } from 'node:fs';
import { constants, copyFile, mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { partsOf } from '../../protocol/address.js';
import { messageOf } from '../../protocol/errors.js';
import type { Attachment } from '../../protocol/task.js';
import type { ActorContext, Files, Step } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';

/** Keeps a task's files in a folder, from one run of its handler to the next. */
export interface Workplace {
  folder: string;
  /** For steps that use the folder, which is set up before the first. Results must be objects. */
  step: Step;
  close(): Promise<void>;
}

export type OpenWorkplace = (context: ActorContext, attachment: Attachment | null) => Workplace;

export async function copyIn(files: Files, hash: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await copyFile(await files.pathOf(hash), path, constants.COPYFILE_FICLONE);
}

/** Runs `setUp` once. A machine that cannot give a task its folder is no fault of the task's. */
export function setUpOnce(setUp: () => Promise<void>): () => Promise<void> {
  let done: Promise<void> | undefined;
  const suspend = (error: unknown): never => {
    if (error instanceof Suspended) throw error;
    const fix = 'Check that LILITH_HOME can be written and has space.';
    throw new Suspended('disk', `A workspace cannot be set up (${messageOf(error)}). ${fix}`);
  };
  return () => (done ??= setUp().catch(suspend));
}

/** For tasks that always resume on this machine: the folder simply stays. */
export function lastingWorkplaces(root: string): OpenWorkplace {
  return ({ self, step, files }, attachment) => {
    const { scope, id } = partsOf(self);
    const folder = join(root, scope, id);
    const prepare = setUpOnce(async () => {
      if (existsSync(folder)) return;
      // So that a crash cannot leave a folder with half an attachment.
      const partial = `${folder}.partial`;
      await mkdir(partial, { recursive: true });
      if (attachment) await copyIn(files, attachment.hash, join(partial, attachment.name));
      await rename(partial, folder);
    });
    return {
      folder,
      step: (name, effect, action, options) => step(name, effect, action, { ...options, prepare }),
      close: () => Promise.resolve(),
    };
  };
}
