import type { Tier } from '../../../protocol/usage.js';
import { shareLimits, type SharedLimits } from '../web/net/limiter.js';

/** A program on this machine, and the whole environment that it runs in. */
export interface Program {
  path: string;
  environment: Record<string, string>;
}

/** It crosses to worker threads. */
export interface MediaSettings {
  /** Tiers with different models, in the order in which they are shown an image. */
  visionTiers: Tier[];
  canTranscribe: boolean;
  ffmpeg?: Program;
  pdftoppm?: Program;
  ytDlp?: Program;
  youtubeLimits: SharedLimits;
}

/** Call it once a process. YouTube publishes no figure, and blocks an address that asks often. */
export function youtubeLimits(): SharedLimits {
  return shareLimits({ requests: 20, perMs: 60_000, concurrent: 2 });
}
