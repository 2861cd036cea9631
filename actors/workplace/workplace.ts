import { existsSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { partsOf } from '../../protocol/address.js';
import { messageOf } from '../../protocol/errors.js';
import type { ActorContext, Effect, Files, StepOptions } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';
import { itemAt, unpack, type Contents } from './contents.js';
import { MAX_STORED_MEGABYTES, survey } from './survey.js';

/** A step that uses the folder. One that changes files is a `write`, unless it says otherwise. */
export type WorkplaceStep = <Result>(
  name: string,
  effect: Effect,
  action: (signal: AbortSignal) => Result | Promise<Result>,
  options?: StepOptions & { changesFiles?: boolean },
) => Promise<Result>;

/** Keeps a task's files in a folder, from one run of its handler to the next. */
export interface Workplace {
  folder: string;
  /** The folder is set up before the first step. Results must be objects. */
  step: WorkplaceStep;
  /** What the folder now holds, for another actor to start from. */
  contents(): Promise<Contents>;
  close(): Promise<void>;
}

export type OpenWorkplace = (context: ActorContext, start: Contents) => Workplace;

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

/** The folder is set up first, since a step's own `prepare` may look at it. */
export function withSetUp(setUp: () => Promise<void>, options?: StepOptions): StepOptions {
  const own = options?.prepare;
  return { ...options, prepare: own ? () => setUp().then(own) : setUp };
}

/** For tasks that always resume on this machine: the folder simply stays. */
export function lastingWorkplaces(root: string): OpenWorkplace {
  return ({ self, step, files }, start) => {
    const { scope, id } = partsOf(self);
    const folder = join(root, scope, id);
    const setUp = setUpOnce(async () => {
      if (existsSync(folder)) return;
      // So that a crash cannot leave a folder with half its files.
      const partial = `${folder}.partial`;
      if (existsSync(partial)) await rm(partial, { recursive: true, force: true });
      await unpack(partial, files, start);
      renameSync(partial, folder);
    });
    return {
      folder,
      step: (name, effect, action, options) =>
        step(name, effect, action, withSetUp(setUp, options)),
      contents: () => setUp().then(() => storeFolder(folder, files)),
      close: () => Promise.resolve(),
    };
  };
}

async function storeFolder(folder: string, files: Files): Promise<Contents> {
  const contents: Contents = [];
  for (const [path, sighting] of (await survey(folder)).sightings) {
    const fits = sighting.kind !== 'file' || sighting.bytes <= MAX_STORED_MEGABYTES * 2 ** 20;
    const item = fits ? await itemAt(join(folder, path), sighting, files) : null;
    if (item) contents.push([path, item]);
  }
  return contents;
}
