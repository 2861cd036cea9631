import { randomUUID } from 'node:crypto';
import { chmod, mkdir, readFile, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Attachment } from '../../protocol/task.js';
import type { ActorContext, Step } from '../../runtime/actor.js';
import { MAX_ENTRIES, MAX_PATH_BYTES, survey, type Sighting } from './survey.js';
import { copyIn, setUpOnce, type OpenWorkplace, type Workplace } from './workplace.js';

const MAX_MEGABYTES_PER_CALL = 256;
/** File times move in steps of up to 10 ms, so two writes within one can leave the same stamp. */
const FILE_CLOCK_STEP_MS = 12;

const LEFT_BEHIND =
  `\n[The workspace keeps ${MAX_ENTRIES} files, folders and links, with UTF-8 paths of up to ${MAX_PATH_BYTES} bytes, ` +
  `and ${MAX_MEGABYTES_PER_CALL} MB of changes a call. Anything else may be gone by the next call.]`;

type Item =
  | { kind: 'folder' }
  | { kind: 'link'; target: string }
  | { kind: 'file'; hash: string; mode?: number };

/** A path, and what it now is. Null means that it is gone. */
type FileChange = [path: string, item: Item | null];

/** For tasks that may go on anywhere: each write lists the files that it changed, and stores them. */
export function travellingWorkplaces(root: string): OpenWorkplace {
  // A folder of its own each time, which a node that has lost the task cannot still be writing to.
  return (context, attachment) =>
    new TravellingWorkplace(join(root, randomUUID()), context, attachment);
}

class TravellingWorkplace implements Workplace {
  /** What the journal says that the folder holds. */
  private readonly items = new Map<string, Item>();
  private stamps = new Map<string, string>();
  private stampedAt = 0;
  private readonly prepare = setUpOnce(() => this.restore());

  constructor(
    readonly folder: string,
    private readonly context: ActorContext,
    attachment: Attachment | null,
  ) {
    if (attachment) this.items.set(attachment.name, { kind: 'file', hash: attachment.hash });
  }

  readonly step: Step = async (name, effect, action, options) => {
    const result = await this.context.step(
      name,
      effect,
      async (signal) => {
        if (effect === 'read') return action(signal);
        const waitMs = this.stampedAt + FILE_CLOCK_STEP_MS - performance.now();
        if (waitMs > 0 && this.stamps.size > 0) await delay(waitMs);
        return this.withChanges(await action(signal));
      },
      // Before the intent, so that a slow download cannot leave a write's outcome unknown.
      { ...options, prepare: this.prepare },
    );
    for (const [path, item] of (result as { files?: FileChange[] }).files ?? []) {
      if (item) this.items.set(path, item);
      else this.items.delete(path);
    }
    return result;
  };

  async close(): Promise<void> {
    // What cannot be removed now is removed with the node's other scratch files.
    await rm(this.folder, { recursive: true, force: true }).catch(() => {});
  }

  private async restore(): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    // Links come last, so that nothing is written through one.
    const items = [...this.items].sort(
      ([, left], [, right]) => Number(left.kind === 'link') - Number(right.kind === 'link'),
    );
    for (const [path, item] of items) await this.place(join(this.folder, path), item);
    this.keepStamps((await survey(this.folder)).sightings);
  }

  private async place(path: string, item: Item): Promise<void> {
    if (item.kind === 'folder') return void (await mkdir(path, { recursive: true }));
    if (item.kind === 'link') return symlink(item.target, path);
    await copyIn(this.context.files, item.hash, path);
    if (item.mode !== undefined) await chmod(path, item.mode);
  }

  private async withChanges<Outcome>(outcome: Outcome): Promise<Outcome> {
    const { sightings, isComplete } = await survey(this.folder);
    const files = [...this.stamps.keys()]
      .filter((path) => !sightings.has(path))
      .map((path): FileChange => [path, null]);
    let bytesLeft = MAX_MEGABYTES_PER_CALL * 2 ** 20;
    let isWhole = isComplete;
    for (const [path, sighting] of sightings) {
      if (this.stamps.get(path) === sighting.stamp) continue;
      const bytes = sighting.kind === 'file' ? sighting.bytes : 0;
      const fits = bytes <= bytesLeft;
      if (fits) bytesLeft -= bytes;
      isWhole &&= fits;
      files.push([path, fits ? await this.itemOf(path, sighting) : null]);
    }
    this.keepStamps(sightings);
    const { text = '' } = outcome as { text?: string };
    return { ...outcome, files, ...(!isWhole && { text: text + LEFT_BEHIND }) };
  }

  private async itemOf(path: string, sighting: Sighting): Promise<Item | null> {
    if (sighting.kind === 'folder') return { kind: 'folder' };
    if (sighting.kind === 'link') return { kind: 'link', target: sighting.target };
    const bytes = await readFile(join(this.folder, path)).catch(() => undefined);
    return bytes
      ? { kind: 'file', hash: await this.context.files.put(bytes), mode: sighting.mode }
      : null;
  }

  private keepStamps(sightings: Map<string, Sighting>): void {
    this.stamps = new Map([...sightings].map(([path, { stamp }]) => [path, stamp]));
    this.stampedAt = performance.now();
  }
}
