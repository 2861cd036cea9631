import { survey } from '../../../actors/organiser/survey.js';
import type { ChangeOf } from '../../../protocol/organiser/messages.js';
import type { Trigger } from '../../../protocol/organiser/records.js';

/** A file that never stops changing is reported after this many looks all the same. */
const MAX_UNSETTLED_LOOKS = 60;
/** A large folder is looked at less often, so that looking takes a small share of the time. */
const PAUSE_PER_MS_OF_LOOKING = 20;

type Finding = Pick<ChangeOf<'files-changed'>, 'from' | 'to' | 'detail'>;

/** Compares files with their stored mark, so a change made while no server ran is found too. */
export class FileWatch {
  private lastDigest: string | undefined;
  private unsettledLooks = 0;
  private restUntil = 0;

  constructor(private readonly home: string) {}

  /** Unless `isUrgent`, it waits until two looks agree, so that one save or copy is one event. */
  async look({ when, mark }: Trigger, isUrgent: boolean): Promise<Finding | undefined> {
    if (when.kind !== 'event' || !when.path || !mark) return undefined;
    const started = performance.now();
    if (started < this.restUntil && !isUrgent) return undefined;
    const found = await survey(when.path, this.home).finally(() => {
      this.restUntil = started + (performance.now() - started) * PAUSE_PER_MS_OF_LOOKING;
    });

    const { digest } = found.mark;
    const isSettled = digest === this.lastDigest || ++this.unsettledLooks >= MAX_UNSETTLED_LOOKS;
    this.lastDigest = digest;
    if (!isSettled && !isUrgent) return undefined;
    this.unsettledLooks = 0;
    if (digest === mark.digest) return undefined;
    return { from: mark.digest, to: found.mark, detail: found.describeSince(mark) };
  }
}
