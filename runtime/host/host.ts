import { once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { partsOf, type Address } from '../../protocol/address.js';
import { Letter } from '../../protocol/envelope.js';
import type { Actor } from '../actor.js';
import { Suspended } from '../errors.js';
import type { CallMain, HostCalls, MainCalls } from '../threads/calls.js';
import { Channel } from '../threads/channel.js';
import { Execution, filesOf } from './execution.js';
import { DraftKeyspace } from './keyspace.js';

/** Runs these actors on this worker thread until the main thread closes the port. */
export async function hostActors(port: MessagePort, actors: Actor[]): Promise<void> {
  const executions = new Map<number, Execution>();

  function actorAt(address: Address): Actor {
    const { role } = partsOf(address);
    const actor = actors.find((candidate) => candidate.role === role);
    if (!actor) throw new Suspended('role', `No actor with the role ${role} is loaded.`);
    return actor;
  }

  function mainFor(job: number): CallMain {
    return (service, ...args) => channel.call('serve', job, service, args) as Promise<never>;
  }

  const calls: HostCalls = {
    ready() {},

    async handle(job, letter, records) {
      const execution = new Execution(Letter.parse(letter), records, mainFor(job));
      executions.set(job, execution);
      try {
        return await execution.run(actorAt(letter.to));
      } finally {
        executions.delete(job);
      }
    },

    answer(job, address, name, body) {
      const query = actorAt(address).queries?.find((candidate) => candidate.name === name);
      if (!query) throw new Error(`${address} has no query named ${name}`);
      const main = mainFor(job);
      const context = { keyspace: new DraftKeyspace(main), files: filesOf(main) };
      return query.answer(query.accepts.parse(body), context);
    },

    interrupt(job, interruption) {
      executions.get(job)?.interrupt(interruption);
    },
  };

  const channel = new Channel<MainCalls>(port, calls);
  await once(port, 'close');
}
