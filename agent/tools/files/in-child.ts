import type { runIsolated } from '../isolation/isolate.js';

/** `runIsolated`, loaded on first use: most runs read only plain text and never start a child. */
export const inChild: typeof runIsolated = async (job, signal) =>
  (await import('../isolation/isolate.js')).runIsolated(job, signal);
