import { realpath } from 'node:fs/promises';
import { survey } from '../../../actors/organiser/survey.js';
import { clip } from '../../../agent/text/clip.js';
import { splitScope } from '../../../protocol/address.js';
import type { ChangeOf } from '../../../protocol/organiser/messages.js';
import type { EventType, Trigger } from '../../../protocol/organiser/records.js';
import type { Home } from '../../settings/environment.js';
import { jobScopeName, type UserAgenda } from './agendas.js';
import type { OrganiserWriter } from './organiser.js';

/** A file that never stops changing is reported after this many looks all the same. */
const MAX_UNSETTLED_LOOKS = 60;
/** A large folder is looked at less often, so that looking takes a small share of the time. */
const PAUSE_PER_MS_OF_LOOKING = 20;
const MAX_ACTION_CHARS = 1000;

type Finding = Pick<ChangeOf<'files-changed'>, 'from' | 'to' | 'detail'>;

/** Compares files with their stored mark, so a change made while no server ran is found too. */
class FileWatch {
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

/** Finds the events that occur outside an organiser, and reports them to it. */
export class EventWatcher {
  private watches = new Map<string, FileWatch>();
  /** Only saves messages: an organiser knows for itself which approvals it has heard of. */
  private reported = new Set<string>();

  constructor(
    private readonly writer: OrganiserWriter,
    private readonly home: Home,
    private readonly warn: (error: unknown) => void,
  ) {}

  async lookAtFiles(agendas: UserAgenda[], isUrgent: boolean): Promise<void> {
    const home = await realpath(this.home.root);
    // Who changed a file cannot be known, so any job under way may have.
    const open = agendas.flatMap(({ jobs }) => jobs).filter(({ state }) => state === 'running');
    const chain = open.reduce((longest, job) => Math.max(longest, job.chain), 0);

    const watches = new Map<string, FileWatch>();
    for (const { scope, triggers } of agendas) {
      for (const trigger of triggers.filter(listensFor('file_changed'))) {
        const { id } = trigger;
        const watch = this.watches.get(`${scope} ${id}`) ?? new FileWatch(home);
        watches.set(`${scope} ${id}`, watch);
        const finding = await watch.look(trigger, isUrgent).catch(this.warn);
        if (!finding) continue;
        await this.writer.change(scope, { type: 'files-changed', id, chain, ...finding });
      }
    }
    this.watches = watches;
  }

  /** Returns the names of the scopes whose work waits for an approval. */
  async lookAtApprovals(agendas: UserAgenda[]): Promise<Set<string>> {
    const listens = ({ triggers }: UserAgenda): boolean =>
      triggers.some(listensFor('approval_waiting'));
    const concerned = agendas.filter((agenda) => agenda.jobs.length > 0 || listens(agenda));
    if (concerned.length === 0) return new Set();

    const reported = new Set<string>();
    const pending = await this.writer.approvals.pending();
    for (const { id, action, folder, scope: waiting } of pending) {
      const detail =
        `${clip(action, MAX_ACTION_CHARS)}\nIn ${folder}. ` +
        `To answer: lilith approvals allow ${id}, or deny ${id}`;
      for (const agenda of concerned) {
        const { scope, jobs } = agenda;
        const job = jobs.find((each) => jobScopeName(scope, each.id) === splitScope(waiting).name);
        if (!job && !listens(agenda)) continue;
        reported.add(`${scope} ${id}`);
        if (this.reported.has(`${scope} ${id}`)) continue;
        const change = { type: 'approval-waits', approval: id, detail, job: job?.id } as const;
        await this.writer.change(scope, change);
      }
    }
    this.reported = reported;
    return new Set(pending.map(({ scope }) => splitScope(scope).name));
  }
}

function listensFor(event: EventType): (trigger: Trigger) => boolean {
  return ({ when }) => when.kind === 'event' && when.event === event;
}
