import { BroadcastChannel } from 'node:worker_threads';
import { bundled } from '../../agent/bundle.js';
import type { Endpoint } from '../../agent/model/client.js';
import type { Tier } from '../../protocol/usage.js';
import type { PoolOptions } from '../../runtime/threads/pool.js';
import type { ToolSettings } from './tools.js';

/** The broadcast channel on which workers say that a model call will be tried again. */
export const RETRY_CHANNEL = 'lilith-retries';

const RETRY_NOTICE_INTERVAL_MS = 10_000;

/** What this process gives its worker threads. It holds keys, and so is never stored or sent. */
export interface WorkerSettings {
  endpoints: Record<Tier, Endpoint>;
  tools: ToolSettings;
  /** `travel` is for tasks that may go on on another machine. */
  workspaces: { folder: string; travel: boolean };
}

export function workersFor(settings: WorkerSettings, threads: number): PoolOptions {
  return { entry: bundled('worker'), settings, threads };
}

/** Passes on a few of the workers' notices, until the returned function is called. */
export function hearRetries(tell: (notice: string) => void): () => void {
  const channel = new BroadcastChannel(RETRY_CHANNEL);
  let lastTold = -Infinity;
  channel.onmessage = (message) => {
    if (performance.now() - lastTold < RETRY_NOTICE_INTERVAL_MS) return;
    lastTold = performance.now();
    tell((message as { data: string }).data);
  };
  return () => channel.close();
}
