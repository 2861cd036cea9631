import {
  jobScopePrefix,
  organiserIn,
  organiserScopeName,
} from '../../../actors/organiser/address.js';
import type { EmbeddedBackend } from '../../../runtime/embedded/backend.js';

/** Erases a user's lists, schedules and jobs. Resolves to whether they had any. */
export async function eraseOrganiser(backend: EmbeddedBackend, user: string): Promise<boolean> {
  const { scopes, journal } = backend;
  const scope = await scopes.current(organiserScopeName(user));
  if (scope === undefined) return false;
  const hadAny = journal.local.bounds(organiserIn(scope)).last > 0;
  await scopes.renew(scope);
  // A server that runs a job finds its organiser gone, and cancels and erases it.
  await backend.eraseUnclaimed(jobScopePrefix(scope));
  return hadAny;
}
