import type { ChangeOf } from '../../../protocol/organiser/messages.js';
import type { ProfileEntry } from '../../../protocol/organiser/records.js';
import { PROFILE } from './layout.js';
import { Refusal, type Records } from './records.js';
import { raise } from './triggers.js';

const MAX_TASKS = 10_000;
const MAX_PROFILE_ENTRIES = 100;
const MAX_LESSONS = 500;

export async function addTask(
  records: Records,
  { subject, description, isTrusted }: ChangeOf<'add-task'>,
): Promise<number> {
  const id = await records.nextNumber('task/');
  if (id > MAX_TASKS) await makeRoomForTask(records);
  records.put('task/', { id, subject, description, isTrusted, status: 'pending' });
  return id;
}

async function makeRoomForTask(records: Records): Promise<void> {
  const tasks = await records.all('task/');
  if (tasks.length < MAX_TASKS) return;
  const closed = tasks.find(({ status }) => status === 'deleted' || status === 'completed');
  if (!closed) throw new Refusal(`There are ${MAX_TASKS} open tasks. Complete or delete some.`);
  records.remove('task/', closed.id);
}

export async function changeTask(records: Records, change: ChangeOf<'change-task'>): Promise<void> {
  const { id, origin } = change;
  const old = await records.get('task/', id);
  if (!old) throw new Refusal(`There is no task ${id}.`);
  const { subject = old.subject, description = old.description, status = old.status } = change;
  const isReworded = subject !== old.subject || description !== old.description;
  const isTrusted = old.isTrusted && (change.isTrusted || !isReworded);
  records.put('task/', { id, subject, description, status, isTrusted });

  if (status !== 'completed' || old.status === 'completed') return;
  const job = origin.kind === 'event' ? await records.get('job/', Number(origin.id)) : undefined;
  const detail = `Task ${id} is completed: ${subject}`;
  await raise(records, {
    event: 'task_completed',
    about: `task ${id}`,
    detail,
    chain: job?.chain ?? 0,
  });
}

/** An empty value removes the entry. */
export async function setProfile(records: Records, { key, value }: ProfileEntry): Promise<void> {
  const profile = (await records.keyspace.get<ProfileEntry[]>(PROFILE)) ?? [];
  const others = profile.filter((entry) => entry.key !== key);
  if (value === '' && others.length === profile.length) {
    throw new Refusal(`The profile has no ${key}.`);
  }
  if (others.length >= MAX_PROFILE_ENTRIES) {
    throw new Refusal(`The profile is full, at ${MAX_PROFILE_ENTRIES} entries. Remove some.`);
  }
  records.keyspace.set(PROFILE, value === '' ? others : [...others, { key, value }]);
}

/** A strategy that is taught again gains support. Old feedback with no strategy makes room. */
export async function learn(
  records: Records,
  { feedback, strategy }: ChangeOf<'learn'>,
): Promise<number> {
  const lessons = await records.all('lesson/');
  const same = strategy && lessons.find((old) => gistOf(old.strategy) === gistOf(strategy));
  if (same) {
    records.put('lesson/', { ...same, feedback, support: same.support + 1 });
    return same.id;
  }
  if (lessons.length >= MAX_LESSONS) {
    const remark = lessons.find((old) => old.strategy === undefined);
    if (!remark) throw new Refusal(`There are ${MAX_LESSONS} strategies. Drop some.`);
    records.remove('lesson/', remark.id);
  }
  return records.add('lesson/', { feedback, strategy, support: 1 });
}

function gistOf(strategy: string | undefined): string | undefined {
  return strategy?.toLowerCase().replace(/[\s.。]+/g, '');
}

export async function dropLesson(records: Records, { id }: ChangeOf<'drop-lesson'>): Promise<void> {
  if (!(await records.get('lesson/', id))) throw new Refusal(`There is no strategy ${id}.`);
  records.remove('lesson/', id);
}

export async function markRead(records: Records, { ids }: ChangeOf<'mark-read'>): Promise<void> {
  for (const id of ids) {
    const notification = await records.get('notification/', id);
    if (notification) records.put('notification/', { ...notification, isRead: true });
  }
}
