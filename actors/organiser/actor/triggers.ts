import { clip } from '../../../agent/text/clip.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import type { ChangeOf } from '../../../protocol/organiser/messages.js';
import type { Backlog, EventType, Job, Trigger } from '../../../protocol/organiser/records.js';
import { KNOWN_APPROVALS } from './layout.js';
import { Refusal, type Ledger } from './ledger.js';

/** A job may cause the event that starts a job. This many in a row are taken for a loop. */
const MAX_CHAIN = 3;
const MAX_PAST_EVENTS = 20;
const MAX_DETAIL_CHARS = 2000;
const MAX_DETAILS_IN_A_JOB = 20;
const MAX_KNOWN_APPROVALS = 1000;
const MAX_TRIGGERS = 1000;
/** A reminder that comes later than this says when it was due. */
const LATE_MS = 60_000;

interface Occurrence {
  event: EventType;
  about: string;
  detail: string;
  /** The `chain` of the job that caused it, or 0. */
  chain: number;
}

/** Delivers an event in the same change that caused it, and so exactly once. */
export async function raise(ledger: Ledger, occurrence: Occurrence): Promise<void> {
  const subscribers = (await ledger.all('trigger/')).filter(
    ({ when }) => when.kind === 'event' && when.event === occurrence.event,
  );
  await deliver(ledger, occurrence, subscribers);
}

async function deliver(ledger: Ledger, given: Occurrence, subscribers: Trigger[]): Promise<void> {
  const { event, about, chain } = given;
  const detail = clip(given.detail, MAX_DETAIL_CHARS);
  await ledger.add('event/', { at: ledger.now, event, about }, MAX_PAST_EVENTS);
  for (const trigger of subscribers) {
    const title = `Subscription ${trigger.id}`;
    if (trigger.action === 'reminder') {
      await ledger.notify(title, `${trigger.text}\n${detail}`.trim());
    } else if (chain >= MAX_CHAIN) {
      const why = `${chain} tasks in a row have each set off the next, which looks like a loop.`;
      await ledger.notify(`${title} did not run`, `${why}\n${detail}`);
    } else {
      await workOff(ledger, { ...trigger, backlog: including(trigger.backlog, detail, chain) });
    }
  }
}

function including(backlog: Backlog | undefined, detail: string, chain: number): Backlog {
  return {
    details: [...(backlog?.details ?? []), detail].slice(-MAX_DETAILS_IN_A_JOB),
    count: (backlog?.count ?? 0) + 1,
    chain: Math.max(backlog?.chain ?? 0, chain),
  };
}

/** Stores a subscription, and makes a job of its backlog unless one is under way. */
async function workOff(ledger: Ledger, trigger: Trigger): Promise<void> {
  const { backlog, ...rest } = trigger;
  if (!backlog || (await ledger.get('job/', trigger.id))) return ledger.put('trigger/', trigger);
  ledger.put('trigger/', rest);
  const { details, count, chain } = backlog;
  const left = count > details.length ? ` (the latest ${details.length} of ${count} events)` : '';
  const events = wrapEvidence(
    'events',
    details.map((detail) => ({ detail })),
  );
  const occasion = `This is what has just happened${left}:\n${events}`;
  await startJob(ledger, trigger, { kind: 'event', chain: chain + 1 }, occasion);
}

async function startJob(
  ledger: Ledger,
  { id, user, folder, writeScope, config, text }: Trigger,
  cause: Pick<Job, 'kind' | 'chain'>,
  occasion: string,
): Promise<void> {
  const run = await ledger.nextNumber('job/');
  const note =
    'The user set this task up earlier. Do it now, and do not set it up again. ' +
    'Your reply reaches them as a notification.';
  const task = `${text}\n\n${note} ${occasion}`;
  const workspace = { user, folder, writeScope, config };
  ledger.put('job/', { ...cause, ...workspace, id, run, task, state: 'running' });
}

export async function filesChanged(
  ledger: Ledger,
  { id, from, to, detail, chain }: ChangeOf<'files-changed'>,
): Promise<void> {
  const seen = await ledger.get('trigger/', id);
  if (seen?.mark?.digest !== from) return;
  const trigger = { ...seen, mark: to };
  ledger.put('trigger/', trigger);
  await deliver(ledger, { event: 'file_changed', about: `subscription ${id}`, detail, chain }, [
    trigger,
  ]);
}

export async function approvalWaits(
  ledger: Ledger,
  { approval, detail, job: id }: ChangeOf<'approval-waits'>,
): Promise<void> {
  const known = (await ledger.keyspace.get<string[]>(KNOWN_APPROVALS)) ?? [];
  if (known.includes(approval)) return;
  ledger.keyspace.set(KNOWN_APPROVALS, [...known, approval].slice(-MAX_KNOWN_APPROVALS));
  const job = id === undefined ? undefined : await ledger.get('job/', id);
  // Nobody watches such a job, so nobody would know that it waits.
  if (job) await ledger.notify(`${nameOf(job)} waits for approval`, detail);
  await raise(ledger, {
    event: 'approval_waiting',
    about: `approval ${approval}`,
    detail,
    chain: job?.chain ?? 0,
  });
}

function nameOf({ kind, id }: Job): string {
  return `${kind === 'event' ? 'Subscription' : 'Schedule'} ${id}`;
}

export async function addTrigger(
  ledger: Ledger,
  { trigger }: ChangeOf<'add-trigger'>,
): Promise<number> {
  if ((await ledger.all('trigger/')).length >= MAX_TRIGGERS) {
    throw new Refusal(`There are ${MAX_TRIGGERS} schedules and subscriptions. Delete some.`);
  }
  return ledger.add('trigger/', trigger);
}

/** Its job, if it has one, is cancelled. */
export async function deleteTrigger(
  ledger: Ledger,
  { id }: ChangeOf<'delete-trigger'>,
): Promise<void> {
  if (!(await ledger.get('trigger/', id))) {
    throw new Refusal(`There is no schedule or subscription ${id}.`);
  }
  ledger.remove('trigger/', id);
  const job = await ledger.get('job/', id);
  if (job) ledger.put('job/', { ...job, state: 'ended' });
}

/** The occurrence is used up in the same change that makes its notification or its job. */
export async function fire(ledger: Ledger, change: ChangeOf<'fire'>): Promise<void> {
  const { id, due, dueText, next } = change;
  const trigger = await ledger.get('trigger/', id);
  if (trigger?.next !== due || (await ledger.get('job/', id))) return;

  if (trigger.action === 'task') {
    ledger.put('trigger/', { ...trigger, next });
    await startJob(ledger, trigger, { kind: 'schedule', chain: 0 }, `It was due ${dueText}.`);
  } else {
    advance(ledger, trigger, next);
    const isLate = ledger.now - due > LATE_MS;
    await ledger.notify(isLate ? `Reminder, due ${dueText}` : 'Reminder', trigger.text);
  }
  const detail = `Schedule ${id} fired: ${trigger.text}`;
  await raise(ledger, { event: 'schedule_fired', about: `schedule ${id}`, detail, chain: 0 });
}

function advance(ledger: Ledger, trigger: Trigger, next: number | undefined): void {
  if (next === undefined) ledger.remove('trigger/', trigger.id);
  else ledger.put('trigger/', { ...trigger, next });
}

export async function jobDelayed(ledger: Ledger, change: ChangeOf<'job-delayed'>): Promise<void> {
  const job = await jobOf(ledger, change);
  if (job?.state !== 'running') return;
  ledger.put('job/', { ...job, state: 'delayed' });
  await ledger.notify(`${nameOf(job)} is delayed`, `${change.cause}\nIt will be tried again.`);
}

/** Occurrences that fell due while it ran are skipped, since `next` lies after them. */
export async function jobEnded(ledger: Ledger, change: ChangeOf<'job-ended'>): Promise<void> {
  const { id, isDone, text, next } = change;
  const [job, trigger] = await Promise.all([jobOf(ledger, change), ledger.get('trigger/', id)]);
  if (!job || !trigger || job.state === 'ended') return;
  ledger.put('job/', { ...job, state: 'ended' });
  await ledger.notify(`${nameOf(job)} ${isDone ? 'is done' : 'failed'}`, text);

  if (job.kind === 'event') return;
  advance(ledger, trigger, next);
  if (isDone) return;
  const detail = `Schedule ${id} failed: ${text}`;
  await raise(ledger, { event: 'schedule_failed', about: `schedule ${id}`, detail, chain: 0 });
}

export async function jobCleared(ledger: Ledger, change: ChangeOf<'job-cleared'>): Promise<void> {
  if (!(await jobOf(ledger, change))) return;
  ledger.remove('job/', change.id);
  const trigger = await ledger.get('trigger/', change.id);
  if (trigger?.backlog) await workOff(ledger, trigger);
}

async function jobOf(
  ledger: Ledger,
  { id, run }: Pick<Job, 'id' | 'run'>,
): Promise<Job | undefined> {
  const job = await ledger.get('job/', id);
  return job?.run === run ? job : undefined;
}
