import { realpath } from 'node:fs/promises';
import { listingOf, summaryOf, type Listed } from '../../../actors/organiser/listing.js';
import { warningIfUnserved } from '../../../actors/organiser/servers.js';
import { planOf, type TimeRequest } from '../../../actors/organiser/time/plan.js';
import { zoneOf } from '../../../actors/organiser/time/zone.js';
import { InputError } from '../../../protocol/errors.js';
import { QUERIES } from '../../../protocol/organiser/messages.js';
import { MAX_TRIGGER_CHARS, type NewTrigger } from '../../../protocol/organiser/records.js';
import { Host } from '../../host/host.js';
import { loadSettings } from '../../settings/settings.js';
import { Organiser } from '../../services/schedules/organiser.js';
import { formatNotification } from './notifications.js';
import type { Home } from '../../settings/environment.js';
import { oneLine, table } from '../../../agent/text/terminal.js';
import { printResult, say } from '../output.js';

const TEXT_COLUMNS = 60;

export interface UserOptions {
  user: string;
  json?: boolean;
}
export type AddOptions = UserOptions & TimeRequest & { task?: boolean };
export type NotificationOptions = UserOptions & { all?: boolean };

async function withOrganiser(
  user: string,
  use: (organiser: Organiser, home: Home) => Promise<void>,
): Promise<void> {
  if (user.trim() === '') throw new InputError('--user must not be empty.');
  const settings = await loadSettings();
  const host = await Host.open(settings, { roles: ['organiser'] });
  try {
    await use(await Organiser.of(host, user), settings.home);
  } finally {
    await host.close();
  }
}

export function listSchedules({ user, json }: UserOptions): Promise<void> {
  return withOrganiser(user, async (organiser, home) => {
    const schedules = listingOf(await organiser.read(QUERIES.agenda, null));
    printResult({ schedules }, json, () => formatSchedules(schedules));
    if (schedules.length > 0) await warnIfUnserved(home);
  });
}

function formatSchedules(schedules: Listed[]): string {
  if (schedules.length === 0) return 'There are no schedules.';
  const rows = schedules.map(({ id, when, next_local, state, action, text, folder }) => [
    String(id),
    when.startsWith('once') ? 'once' : oneLine(when),
    state === 'waiting' ? (next_local ?? '') : state,
    `${action}: ${oneLine(text, TEXT_COLUMNS)}`,
    action === 'task' ? oneLine(folder) : '',
  ]);
  return table([['ID', 'When', 'Next', 'What', 'Folder'], ...rows]).join('\n');
}

export async function addSchedule(given: string, options: AddOptions): Promise<void> {
  const { user, json } = options;
  const text = given.trim();
  if (text === '' || text.length > MAX_TRIGGER_CHARS) {
    throw new InputError(`The text must have 1 to ${MAX_TRIGGER_CHARS} characters.`);
  }
  await withOrganiser(user, async (organiser, home) => {
    const { profile } = await organiser.read(QUERIES.preferences, null);
    const plan = await planOf(options, { zone: zoneOf(profile), now: Date.now() });
    const action = options.task ? 'task' : 'reminder';
    const trigger: NewTrigger = { ...plan, action, text, user, folder: await realpath('.') };
    const { id = 0 } = await organiser.change({ type: 'add-trigger', trigger });
    const [listed] = listingOf({ triggers: [{ ...trigger, id }], jobs: [] });
    printResult(listed, json, () => `Created schedule ${id}: a ${summaryOf(trigger)}.`);
    await warnIfUnserved(home);
  });
}

async function warnIfUnserved(home: Home): Promise<void> {
  const warning = await warningIfUnserved(home.root);
  if (warning) say(warning);
}

export function deleteSchedule(id: number, { user, json }: UserOptions): Promise<void> {
  return withOrganiser(user, async (organiser) => {
    await organiser.change({ type: 'delete-trigger', id });
    printResult({ deleted: id }, json, () => `Deleted ${id}.`);
  });
}

export function showNotifications({ user, json, all }: NotificationOptions): Promise<void> {
  return withOrganiser(user, async (organiser) => {
    const found = await organiser.takeNotifications(all ? 'all' : 'unread');
    const notifications = found.map(({ id, at, title, text, isRead }) => ({
      id,
      at: new Date(at).toISOString(),
      title,
      text,
      read: isRead,
    }));
    const none = `There are no ${all ? '' : 'unread '}notifications.`;
    printResult({ notifications }, json, () => found.map(formatNotification).join('\n') || none);
  });
}
