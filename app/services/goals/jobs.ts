// A turn's job stays in the home where it began, even if its goal is a cluster's.
import { hostname } from 'node:os';
import { fingerprint } from '../../../protocol/codec.js';
import type { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import { AlreadyClaimed } from '../../../runtime/embedded/claims.js';

export const GOAL_JOB_PREFIX = 'goal.';

export function jobNameOf(goalId: string, turnId: string): string {
  return `${GOAL_JOB_PREFIX}${goalId}.${turnId}`;
}

/** It names no path, since a cluster's goals are read on other machines. */
export function homeIdOf(home: string): string {
  return fingerprint(hostname(), home);
}

/** Runs `work` unless a live process has this turn, from its beginning to its writeback. */
export async function withTurn<Result>(
  backend: EmbeddedBackend,
  turnId: string,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  const scope = await claimIfFree(backend, `goal-runner.${turnId}`);
  if (scope === undefined) return undefined;
  try {
    return await work();
  } finally {
    await backend.claims.release(scope);
  }
}

async function claimIfFree(backend: EmbeddedBackend, name: string): Promise<string | undefined> {
  try {
    return await backend.scopes.claim(name);
  } catch (error) {
    if (error instanceof AlreadyClaimed) return undefined;
    throw error;
  }
}
