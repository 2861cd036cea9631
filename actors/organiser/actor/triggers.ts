import type { ChangeOf } from '../../../protocol/organiser/messages.js';
import type { Job, Trigger } from '../../../protocol/organiser/records.js';
import { nameOf, raise, startJob, workOff } from './events.js';
import { Refusal, type Ledger } from './ledger.js';

const MAX_TRIGGERS = 1000;
/** A reminder that comes later than this says when it was due. */
const LATE_MS = 60_000;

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
