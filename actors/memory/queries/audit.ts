import { Status } from '../../../protocol/memory/index.js';
import type { QueryContext, ReadonlyKeyspace } from '../../../runtime/actor.js';
import { pointersTo, PREFIX, scan, slotIn, type Head, type StoredRecord } from '../layout.js';
import type { LiveIndex } from './live-index.js';
import { headOf, type IndexCache } from './index-cache.js';

const MAX_ATTEMPTS = 3;
const STILL_CHANGING = 'The memory kept changing during the audit, so these may not be faults.';

/** Works out again, from the records alone, all that is kept beside them, and lists what differs. */
export async function findIssues(indexes: IndexCache, context: QueryContext): Promise<string[]> {
  for (let attempt = 1; ; attempt++) {
    const head = await headOf(context);
    const audit = new Audit(head, await indexes.indexOf(context, head));
    const issues = await audit.run(context.keyspace);
    const { epoch, revision } = await headOf(context);
    if (issues.length === 0 || (epoch === head.epoch && revision === head.revision)) return issues;
    if (attempt === MAX_ATTEMPTS) return [STILL_CHANGING, ...issues];
  }
}

class Audit {
  private readonly issues: string[] = [];
  private readonly counts = { active: 0, superseded: 0, retracted: 0, quarantined: 0 };
  private readonly statuses = new Map<string, Status>();
  private readonly successions: [newer: string, older: string][] = [];
  private readonly pointers = new Map<string, { slot: number; id: string }>();

  constructor(
    private readonly head: Head,
    private readonly index: LiveIndex,
  ) {}

  async run(keyspace: ReadonlyKeyspace): Promise<string[]> {
    for await (const part of scan<StoredRecord>(keyspace, PREFIX.records)) {
      for (const [key, record] of part) {
        this.checkRecord(Number(key.slice(PREFIX.records.length)), record);
      }
    }
    this.checkCounts();
    this.checkSuccessions();
    await this.checkPointers(keyspace);
    return this.issues;
  }

  private checkRecord(slot: number, record: StoredRecord): void {
    const { record_id: id, status } = record;
    this.counts[status]++;
    this.statuses.set(id, status);
    if (record.supersedes !== null) this.successions.push([id, record.supersedes]);
    if (record.slot_index !== slot || slotIn(id) !== slot) {
      this.issues.push(`${id} is in the wrong slot.`);
    }
    if (this.index.has(slot) !== (status === 'active')) {
      this.issues.push(
        `${id} is ${status}, but the index ${status === 'active' ? 'lacks' : 'has'} it.`,
      );
    }
    for (const key of pointersTo(record)) {
      const rival = this.pointers.get(key);
      if (rival) {
        this.issues.push(`${rival.id} and ${id} are both active for one entity and attribute.`);
      }
      this.pointers.set(key, { slot, id });
    }
  }

  private checkCounts(): void {
    const { head, counts, statuses } = this;
    if (statuses.size !== head.size) {
      this.issues.push(`${head.size} records were written, but ${statuses.size} are stored.`);
    }
    for (const status of Status.options.filter((name) => counts[name] !== head.counts[name])) {
      this.issues.push(
        `${head.counts[status]} records are counted as ${status}, but ${counts[status]} are.`,
      );
    }
  }

  private checkSuccessions(): void {
    for (const [newer, older] of this.successions) {
      const status = this.statuses.get(older) ?? 'missing';
      if (status === 'superseded' || status === 'retracted') continue;
      this.issues.push(`${newer} supersedes ${older}, which is ${status}.`);
    }
  }

  private async checkPointers(keyspace: ReadonlyKeyspace): Promise<void> {
    for (const prefix of [PREFIX.conflicts, PREFIX.texts, PREFIX.origins, PREFIX.statuses]) {
      for await (const part of scan<number>(keyspace, prefix)) {
        for (const [key, slot] of part) {
          if (this.pointers.get(key)?.slot === slot) this.pointers.delete(key);
          else this.issues.push(`The key ${key} wrongly points to slot ${slot}.`);
        }
      }
    }
    for (const [key, { id }] of this.pointers) this.issues.push(`${id} lacks its key ${key}.`);
  }
}
