import { ToolError } from '../../tool.js';
import type { Rate } from '../net/pacer.js';
import type { ServiceRequest } from '../net/service.js';

/** A service cannot be asked until the user changes its settings. */
export class WrongSetting extends ToolError {}

export interface Hit {
  title: string;
  url: string;
  snippet: string;
}

interface Query {
  text: string;
  count: number;
  endpoint: URL;
  key: string | undefined;
}

export interface Provider {
  name: string;
  /** Absent for a service that users host themselves. */
  origin?: string;
  path: string;
  /** Where the user sets the key, for a service that takes one. */
  keyVariable?: string;
  /** Until a reply states another. */
  rate: Rate;
  /** The longest query that it takes. */
  longest?: { chars: number; words?: number };
  /** What a status means here, where that differs from its usual sense. */
  statuses?: Record<number, string>;
  /** Throws `WrongSetting` if a key is missing. */
  request(query: Query): ServiceRequest;
  /** Empty only if the service says that nothing matches. A block is a ToolError. */
  read(reply: string, signal: AbortSignal): Hit[] | Promise<Hit[]>;
}
