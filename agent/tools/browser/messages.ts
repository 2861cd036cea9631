// What a thread and the browser's process say to each other: a line of JSON each way for each call.
import type { Program } from '../media/settings.js';
import type { Request } from './request.js';

export interface Launch {
  socketPath: string;
  chromium: Program;
}

export interface WindowOptions {
  /** The URL of the proxy that holds the address guard. */
  proxy: string;
  /** Whether a person approves its input. If nobody does, the rules in chromium/rules.ts hold. */
  isAttended: boolean;
  /** The highest number in a ref that the model has seen. The window's own come after it. */
  lastRef: number;
}

/** A page, and what happened beside it since it was last shown. */
export interface Snapshot {
  url: string;
  title: string;
  html: string;
  /** Counts the window's documents, so that a changed page can be told from a new one. */
  visit: number;
  notes: string[];
  /** The addresses that were refused because they publish GAIA's answers. */
  blocked: string[];
  /** Each file lasts until the next call. */
  downloads: { name: string; url: string; path: string }[];
}

/** The input that a request would give, for a person to approve. */
export interface Intent {
  origin: string;
  detail: string;
}

/** A connection has one window, which closes with it. Pictures and PDFs are in Base64. */
export interface Calls {
  start(options: WindowOptions): Promise<void>;
  intentOf(request: Request): Promise<Intent>;
  perform(request: Request): Promise<Snapshot>;
  screenshot(request: Request): Promise<string>;
  print(html: string): Promise<string>;
}

export interface Call {
  name: keyof Calls;
  input: unknown;
}

export interface Reply {
  output?: unknown;
  error?: string;
}
