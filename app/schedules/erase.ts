import { jobScopePrefix, organiserIn, organiserScopeName } from '../../actors/organiser/address.js';
import { splitScope } from '../../protocol/address.js';
import type { EmbeddedBackend } from '../../runtime/embedded/backend.js';
import { AlreadyClaimed } from '../../runtime/embedded/claims.js';

/** Erases a user's lists, schedules and jobs. Resolves to whether they had any. */
export async function eraseOrganiser(backend: EmbeddedBackend, user: string): Promise<boolean> {
  const { scopes, journal } = backend;
  const scope = await scopes.current(organiserScopeName(user));
  if (scope === undefined) return false;
  const hadAny = journal.local.bounds(organiserIn(scope)).last > 0;
  await scopes.renew(scope);
  for (const job of await scopes.list(jobScopePrefix(scope))) await eraseJob(backend, job);
  return hadAny;
}

async function eraseJob({ scopes }: EmbeddedBackend, scope: string): Promise<void> {
  try {
    await scopes.renew(await scopes.claim(splitScope(scope).name));
  } catch (error) {
    // The server that runs it finds its organiser gone, and cancels and erases it.
    if (!(error instanceof AlreadyClaimed)) throw error;
  }
}
