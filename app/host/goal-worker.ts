import { hostActors } from '../../runtime/host/host.js';
import type { HostTask } from '../../runtime/threads/calls.js';
import { goalActors } from '../../actors/goal/index.js';

/** The entry of a worker thread that hosts goals alone. */
export default function host({ port }: HostTask): Promise<void> {
  return hostActors(port, goalActors());
}
