import { ToolError } from '../../tool.js';
import type { Rate } from '../net/pacer.js';
import type { ServiceRequest } from '../net/service.js';
import type { Filters } from './filters.js';

/** A service cannot be asked until the user changes its settings. */
export class WrongSetting extends ToolError {}

export interface Hit {
  title: string;
  url: string;
  snippet: string;
  /** As the service wrote it. Empty if it gave none. */
  date: string;
}

export const MAX_RESULTS = 20;

interface Query {
  /** Starts with `site:` where that is how the service takes a site. */
  text: string;
  count: number;
  /** From 1, of `count` results each. */
  page: number;
  filters: Filters;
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
  /** The last page that it serves. With 1, later pages are cut from its one list. */
  lastPage: number;
  /** Whether a site is a parameter, and not an operator in the query. */
  hasSiteParameter?: boolean;
  /** Those of the filters that it cannot apply. */
  lacks?(filters: Filters): ('dates' | 'country')[];
  /** What a status means here, where that differs from its usual sense. */
  statuses?: Record<number, string>;
  /** Throws `WrongSetting` if a key is missing. */
  request(query: Query): ServiceRequest;
  /** Empty only if the service says that nothing matches. A block is a ToolError. */
  read(reply: string, signal: AbortSignal): Hit[] | Promise<Hit[]>;
}
