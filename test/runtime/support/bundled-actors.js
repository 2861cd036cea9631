import { bundledEntry } from '../../support/bundled-entry.js';

/** The URL of actors.js as a bundle. */
export function bundledActors() {
  return bundledEntry(new URL('./actors.js', import.meta.url));
}
