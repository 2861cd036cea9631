import { showOnDesktop } from '../../../actors/organiser/desktop.js';
import { splitScope } from '../../../protocol/address.js';
import { QUERIES, type Change } from '../../../protocol/organiser/messages.js';
import type { Notification } from '../../../protocol/organiser/records.js';
import type { Assistant } from '../assistant/assistant.js';
import type { Environment, Home } from '../../settings/environment.js';
import { Organiser } from './client.js';

/** What a desktop notifier needs to find its desktop. */
const DESKTOP_VARIABLE = /^(PATH|HOME|LANG|LC_\w+|(WAYLAND_)?DISPLAY|DBUS_\w+|XDG_\w+)$/;

export interface WriterOptions {
  home: Home;
  environment: Environment;
  now: () => number;
  onNotification?: (notification: Notification) => void;
}

/** An assistant that runs no skill. It has none of the user's settings, so none can break it. */
export async function openBareAssistant(home: Home): Promise<Assistant> {
  const { Assistant } = await import('../assistant/assistant.js');
  return Assistant.open({
    home,
    environment: {},
    dotEnv: {},
    isHomeTrusted: true,
    file: { path: '', config: {} },
  });
}

/** How a server changes organisers. Its thread starts when there is first something to change. */
export class OrganiserWriter {
  private opening: Promise<Assistant> | undefined;
  private shown: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: WriterOptions) {}

  assistant(): Promise<Assistant> {
    this.opening ??= openBareAssistant(this.options.home).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  /** A change for a user who has been deleted meanwhile is dropped. */
  async change(scope: string, change: Change): Promise<void> {
    const assistant = await this.assistant();
    try {
      await this.make(new Organiser(assistant, scope), change);
    } catch (error) {
      if ((await assistant.backend.scopes.current(splitScope(scope).name)) === scope) throw error;
    }
  }

  /** Only the server whose copy of a change took effect hears of its notifications. */
  private async make(organiser: Organiser, change: Change): Promise<void> {
    const { now, environment, onNotification } = this.options;
    const { notified } = await organiser.change(change, now());
    if (notified.length === 0) return;
    const variables = Object.entries(environment).filter(([name]) => DESKTOP_VARIABLE.test(name));
    for (const notification of await organiser.read(QUERIES.notifications, notified)) {
      onNotification?.(notification);
      // Not awaited: a slow desktop must not delay what is due next.
      const showing = showOnDesktop(notification, Object.fromEntries(variables));
      this.shown = Promise.all([this.shown, showing]).then(() => undefined);
    }
  }

  async close(): Promise<void> {
    await this.shown;
    await (await this.opening?.catch(() => undefined))?.close();
  }
}
