import { realpath } from 'node:fs/promises';
import { clip } from '../../../agent/text/clip.js';
import { splitScope } from '../../../protocol/address.js';
import type { EventType, Trigger } from '../../../protocol/organiser/records.js';
import type { Home } from '../../settings/environment.js';
import { jobScopeName, type UserAgenda } from './agendas.js';
import type { OrganiserWriter } from './writer.js';
import { FileWatch } from './file-watch.js';

const MAX_ACTION_CHARS = 1000;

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
