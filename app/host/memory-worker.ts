import { memoryActors } from '../../actors/memory/index.js';
import { hostActors } from '../../runtime/host/host.js';
import type { HostTask } from '../../runtime/threads/calls.js';

/** The entry of a worker thread that hosts memories alone, and so loads no model or tool. */
export default function host({ port }: HostTask): Promise<void> {
  return hostActors(port, memoryActors());
}
