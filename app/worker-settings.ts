import type { Endpoint } from '../actors/model/client.js';
import type { Tier } from '../protocol/usage.js';
import type { ToolSettings } from './tools.js';

/** The broadcast channel on which workers say that a model call will be tried again. */
export const RETRY_CHANNEL = 'lilith-retries';

/** What this process gives its worker threads. It holds keys, and so is never stored or sent. */
export interface WorkerSettings {
  endpoints: Record<Tier, Endpoint>;
  tools: ToolSettings;
  /** The folder that holds a folder of workspaces for each scope. */
  workspaces: string;
}
