import { addressOf, type Address } from '../../protocol/address.js';
import { fingerprint } from '../../protocol/codec.js';

/** The name of the scope that holds a user's tasks, profile and other lists. */
export function organiserScopeName(user: string): string {
  return `shared.organiser.${fingerprint(user)}`;
}

export function organiserIn(scope: string): Address {
  return addressOf({ role: 'organiser', scope, id: 'lists' });
}
