import type { Notification } from '../../../protocol/organiser/records.js';
import { plain } from '../../../agent/text/plain.js';
import { indent, oneLine } from '../../../agent/text/terminal.js';
import { Organiser, type OrganiserHost } from '../../services/schedules/organiser.js';

/** The user's unread notifications, safe to print, or undefined. They then count as read. */
export async function takeUnread(host: OrganiserHost, user: string): Promise<string | undefined> {
  const unread = await (await Organiser.of(host, user)).takeNotifications('unread');
  return unread.length === 0 ? undefined : unread.map(formatNotification).join('\n');
}

/** Its text is indented, so that it cannot pose as another. */
export function formatNotification({ at, title, text }: Notification): string {
  // Swedish writes dates as ISO 8601 does.
  const time = new Date(at).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  return [`${time}  ${oneLine(title)}`, ...indent(plain(text).split('\n'))].join('\n');
}
