import { z } from 'zod';
import { Memory } from '../../../../dist/actors/memory/client.js';
import { createMemory } from '../../../../dist/actors/memory/actor.js';
import { actorPort, memoryAddress } from '../../../../dist/actors/memory/port.js';
import { partsOf } from '../../../../dist/protocol/address.js';
import { hostActors } from '../../../../dist/runtime/host/host.js';

export const CAPACITY = 80 * 32;

/** Stores a text in a memory of its own scope, probes for it, and crashes once before it replies. */
export const agent = { role: 'agent', accepts: z.string(), replies: z.any() };

export default function host({ port }) {
  let hasCrashed = false;
  async function receive(text, context) {
    const address = memoryAddress(partsOf(context.self).scope, 'ann');
    const memory = new Memory(actorPort(context, address, 'memory'));
    const { action } = await memory.write({ text });
    await memory.probe({ query: text });
    if (hasCrashed) return { action, stats: await memory.stats() };
    hasCrashed = true;
    throw new Error('crashed');
  }
  const memory = createMemory({ maxPages: CAPACITY / 32, cachedUsers: 2 });
  return hostActors(port, [memory, { ...agent, receive }]);
}
