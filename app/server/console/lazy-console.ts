// All of the console that loads before a browser asks for it.
import { randomBytes } from 'node:crypto';
import type { Context } from 'hono';
import type { Memories } from '../../services/memory/open.js';
import type { UserSettings } from '../../settings/settings.js';
import type { OpenConsole } from './app.js';

export const CONSOLE_PATH = '/console';
const SECRET_BYTES = 16;

export interface ConsoleOptions {
  token: string;
  user: UserSettings;
  memories: Memories;
  warn: (problem: string) => void;
}

export function newSecret(): string {
  return randomBytes(SECRET_BYTES).toString('hex');
}

export class LazyConsole {
  readonly path = CONSOLE_PATH;
  private readonly linkKey = newSecret();
  private opening?: Promise<OpenConsole>;

  constructor(private readonly options: ConsoleOptions) {}

  /** Signs one browser in. The key is in the fragment, which no proxy sees. */
  linkAt(url: string): string {
    const reachable = url.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:');
    return `${reachable}${CONSOLE_PATH}#key=${this.linkKey}`;
  }

  async answer({ req, env }: Pick<Context, 'req' | 'env'>): Promise<Response> {
    this.opening ??= import('./app.js').then(({ openConsole }) =>
      openConsole(this.options, this.linkKey),
    );
    return (await this.opening).app.fetch(req.raw, env);
  }

  async close(): Promise<void> {
    await (await this.opening)?.close();
  }
}
