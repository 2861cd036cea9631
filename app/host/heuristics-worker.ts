import { library } from '../../actors/heuristics/library.js';
import { hostActors } from '../../runtime/host/host.js';
import type { HostTask } from '../../runtime/threads/calls.js';

/** The entry of a thread that hosts only the library. */
export default function host({ port }: HostTask<undefined>): Promise<void> {
  return hostActors(port, [library]);
}
