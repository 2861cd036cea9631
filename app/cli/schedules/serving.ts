import { setTimeout as delay } from 'node:timers/promises';
import { announceServer } from '../../../actors/organiser/servers.js';
import { messageOf } from '../../../protocol/errors.js';
import type { Scheduler } from '../../services/schedules/scheduler.js';
import type { UserSettings } from '../../settings/settings.js';

/** A client's first requests come before any of this is loaded. */
const HEAD_START_MS = 250;

/** Makes this process one that fires the home's schedules. Returns what ends that. */
export async function serveSchedules(
  { home, environment }: UserSettings,
  say: (text: string) => void,
): Promise<() => Promise<void>> {
  async function start(): Promise<Scheduler> {
    const { Scheduler } = await import('../../services/schedules/scheduler.js');
    const { formatNotification } = await import('./notifications.js');
    return Scheduler.start({
      home,
      environment,
      now: Date.now,
      warn: say,
      agentsOf: async (job) =>
        (await import('../../services/schedules/agents.js')).agentsOf(job, home, say),
      onNotification: (notification) => say(formatNotification(notification)),
    });
  }

  const withdraw = await announceServer(home.root);
  const starting = delay(HEAD_START_MS)
    .then(start)
    .catch(async (error: unknown) => {
      say(`Schedules will not fire: ${messageOf(error)}`);
      await withdraw();
    });
  return async () => {
    await withdraw();
    await (await starting)?.close();
  };
}
