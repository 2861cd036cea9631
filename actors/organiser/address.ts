import { addressOf, splitScope, type Address } from '../../protocol/address.js';
import { fingerprint } from '../../protocol/codec.js';

export const ORGANISER_SCOPE_PREFIX = 'shared.organiser.';

/** The name of the scope that holds a user's tasks, profile and other lists. */
export function organiserScopeName(user: string): string {
  return ORGANISER_SCOPE_PREFIX + fingerprint(user);
}

export function organiserIn(scope: string): Address {
  return addressOf({ role: 'organiser', scope, id: 'lists' });
}

/** How the scopes of an organiser's jobs begin. Each name ends with its trigger's id. */
export function jobScopePrefix(organiserScope: string): string {
  const { name, generation } = splitScope(organiserScope);
  return `scheduled.${name.slice(ORGANISER_SCOPE_PREFIX.length)}.${generation}.`;
}
