import { Memory } from '../../../actors/memory/client.js';
import { actorPort, memoryAddress } from '../../../actors/memory/port.js';
import { partsOf } from '../../../protocol/address.js';
import type { ActorContext } from '../../../runtime/actor.js';
import { isCounted } from '../scenario/checks.js';
import type { Preload, StoreAssertion } from '../scenario/schema.js';

const RECORDS_AT_ONCE = 500;
const EMBEDDING_PATIENCE_MS = 600_000;

/** The memories of one trial's users. They lie in the run's scope, and are erased with it. */
export class TrialStore {
  constructor(private readonly context: ActorContext) {}

  /** Its steps are named after `stepName`. */
  memoryOf(user: string, stepName: string): Memory {
    return new Memory(actorPort(this.context, this.addressOf(user), stepName));
  }

  /** A fact is written. Plain texts are stored as the turns of an earlier conversation. */
  async preload(user: string, items: readonly Preload[]): Promise<void> {
    const memory = this.memoryOf(user, 'preload');
    const records = items.flatMap(numbered);
    const turns = records
      .filter(({ entity }) => entity === undefined)
      .map(({ text }, id) => ({ id, speaker: 'user', text }));
    if (turns.length > 0) await memory.ingest({ turns });
    for (const fact of records.filter(({ entity }) => entity !== undefined)) {
      await memory.write({ ...fact, source: 'preload', force: true });
    }
    // Otherwise a result would depend on how fast this machine is.
    await memory.vectorsPending(EMBEDDING_PATIENCE_MS);
  }

  /** One step, which journals the count and none of the records. */
  count(stepName: string, user: string, assertion: StoreAssertion): Promise<number> {
    const { context } = this;
    return context.step(stepName, 'read', async () => {
      const address = this.addressOf(user);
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
  }

  addressOf(user: string): string {
    const { scope, id } = partsOf(this.context.self);
    return memoryAddress(scope, id, user);
  }
}

function numbered({ count, ...record }: Preload): Omit<Preload, 'count'>[] {
  return Array.from({ length: count }, (_, index) => {
    const fill = (template: string): string => template.replaceAll('{n}', String(index + 1));
    const { text, entity, attribute, value } = record;
    return {
      text: fill(text),
      entity: entity && fill(entity),
      attribute: attribute && fill(attribute),
      value: value && fill(value),
    };
  });
}
