import { Memory } from '../../../actors/memory/client.js';
import { actorPort, memoryAddress } from '../../../actors/memory/port.js';
import { memoryTools, type MemoryBinding } from '../../../actors/memory/tools/index.js';
import type { Tool } from '../../../agent/tools/tool.js';
import { partsOf, type Address } from '../../../protocol/address.js';
import type { KnobChanges } from '../../../protocol/memory/index.js';
import type { ActorContext } from '../../../runtime/actor.js';
import { isCounted, type Count } from '../scenario/checks.js';
import { preload } from '../scenario/preload.js';
import type { Preload, StoreAssertion } from '../scenario/schema.js';

const RECORDS_AT_ONCE = 500;
/** More would hold a trial up for over half a minute. */
const MAX_AWAITED_RECORDS = 600;
/** A run that is stopped waits for the step in flight. */
const WAIT_STEP_MS = 5000;

/** The memories of one trial's users. They lie in the run's scope, and are erased with it. */
export class TrialStore {
  constructor(private readonly context: ActorContext) {}

  async prepare(user: string, knobs?: KnobChanges, items?: Preload[]): Promise<undefined> {
    if (knobs) await this.memoryOf(user, 'knobs').configure(knobs);
    if (!items) return;
    const memory = this.memoryOf(user, 'preload');
    await preload(memory, items);
    const records = items.reduce((sum, { count }) => sum + count, 0);
    if (records <= MAX_AWAITED_RECORDS) await awaitVectors(memory);
  }

  tools(user: string, binding: Omit<MemoryBinding, 'memoryFor'>): Tool[] {
    return memoryTools({ ...binding, memoryFor: (stepName) => this.memoryOf(user, stepName) });
  }

  async activeRecords(user: string): Promise<number> {
    return (await this.memoryOf(user, 'after').stats()).active;
  }

  /** One step, which journals the count and none of the records. */
  async count(stepName: string, user: string, assertion: StoreAssertion): Promise<Count> {
    const { context } = this;
    const found = await context.step(stepName, 'read', async () => {
      const address = addressOf(context, user);
      const memory = new Memory({
        ...actorPort(context, address, stepName),
        query: (query, body) => context.query(address, query, body),
      });
      let count = 0;
      for (let offset = 0; ; offset += RECORDS_AT_ONCE) {
        const page = { status: assertion.status, offset, limit: RECORDS_AT_ONCE };
        const { records } = await memory.records(page);
        count += records.filter((record) => isCounted(assertion, record)).length;
        if (records.length < RECORDS_AT_ONCE) return count;
      }
    });
    return { found };
  }

  /** Its steps are named after `stepName`. */
  private memoryOf(user: string, stepName: string): Memory {
    return new Memory(actorPort(this.context, addressOf(this.context, user), stepName));
  }
}

export function addressOf({ self }: ActorContext, user: string): Address {
  const { scope, id } = partsOf(self);
  return memoryAddress(scope, id, user);
}

/** So that a result does not depend on this machine's speed. It gives up when no more vectors come. */
async function awaitVectors(memory: Memory): Promise<void> {
  for (let before = Infinity; ;) {
    const pending = await memory.vectorsPending(WAIT_STEP_MS);
    if (pending === 0 || pending >= before) return;
    before = pending;
  }
}
