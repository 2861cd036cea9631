import { messageOf } from '../../../protocol/errors.js';

export interface Finding {
  name: string;
  /** With a `warning` a run works, and can do less. What `failed` is set, and is broken. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  fix?: string;
}

export function ok(name: string, detail: string): Finding {
  return { name, status: 'ok', detail };
}

export function warning(name: string, detail: string, fix: string): Finding {
  return { name, status: 'warning', detail, fix };
}

/** Without a `fix`, the error's own message says how to fix it. */
export function failed(name: string, error: unknown, fix?: string): Finding {
  return { name, status: 'failed', detail: messageOf(error), fix };
}

export function skipped(name: string, detail: string): Finding {
  return { name, status: 'skipped', detail };
}
