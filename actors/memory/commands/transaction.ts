// The commands that change a user's memory. Each runs in one `Transaction` on the actor's keyspace.
import {
  MemoryRefusal,
  PAGE_RECORDS,
  RESIDENT_PAGES,
  type WriteReply,
} from '../../../protocol/memory/index.js';
import type { Command } from '../../../protocol/memory/messages.js';
import type { Keyspace } from '../../../runtime/actor.js';
import {
  emptyHead,
  isLive,
  KEYS,
  pageOf,
  pointersTo,
  recordIdOf,
  recordsPointedTo,
  recordsWithIds,
  viewOf,
  type Head,
  type StoredRecord,
  type Usage,
} from '../layout.js';

export type NewRecord = Omit<StoredRecord, 'record_id' | 'slot_index'>;
export type Lifecycle = Pick<StoredRecord, 'status' | 'version' | 'supersedes' | 'adds'>;

/** One command's changes. It keeps the counts, pointers and log in step with the records. */
export class Transaction {
  private readonly changedSlots = new Set<number>();

  private constructor(
    readonly keyspace: Keyspace,
    public head: Head,
    readonly command: Command,
    private readonly capacity: number,
  ) {}

  static async open(keyspace: Keyspace, command: Command, capacity: number): Promise<Transaction> {
    const head = (await keyspace.get<Head>(KEYS.head)) ?? emptyHead(command.nonce);
    return new Transaction(keyspace, head, command, capacity);
  }

  async find(recordId: string): Promise<StoredRecord> {
    const [record] = await recordsWithIds(this.keyspace, [recordId]);
    if (record) return record;
    throw new MemoryRefusal('not_found', `There is no record ${recordId}.`);
  }

  async pointedTo(prefix: string): Promise<StoredRecord[]> {
    const records: StoredRecord[] = [];
    for await (const part of recordsPointedTo(this.keyspace, prefix)) records.push(...part);
    return records;
  }

  checkRoomFor(records: number): void {
    const { capacity, head } = this;
    if (head.size + records <= capacity) return;
    throw new MemoryRefusal(
      'full',
      `This memory holds ${head.size} of at most ${capacity} records ` +
        `(${capacity / PAGE_RECORDS} pages of ${PAGE_RECORDS}), and has no room for ${records} more. ` +
        'Old versions count too. Export it, and then reset it.',
    );
  }

  add(content: NewRecord): StoredRecord {
    const slot = this.head.size++;
    const record = {
      ...content,
      record_id: recordIdOf(slot, this.command.nonce),
      slot_index: slot,
    };
    this.put(record);
    this.touch(slot);
    return record;
  }

  updateStatus(record: StoredRecord, lifecycle: Partial<Lifecycle>): StoredRecord {
    for (const key of pointersTo(record)) this.keyspace.delete(key);
    this.head.counts[record.status]--;
    const changed = { ...record, ...lifecycle };
    this.put(changed);
    if (!isLive(changed)) this.keyspace.delete(KEYS.vector(record.slot_index));
    return changed;
  }

  /** Makes the slot's page the hottest. */
  touch(slot: number): void {
    const page = pageOf(slot);
    const { recentPages } = this.head;
    if (recentPages[0] === page) return;
    const others = recentPages.filter((other) => other !== page);
    this.head.recentPages = [page, ...others].slice(0, RESIDENT_PAGES);
  }

  async reply(action: WriteReply['action'], record: StoredRecord): Promise<WriteReply> {
    const isNew = record.record_id === recordIdOf(record.slot_index, this.command.nonce);
    const usage = isNew ? undefined : await this.keyspace.get<Usage>(KEYS.usage(record.slot_index));
    return { action, record: viewOf(this.head, record, usage) };
  }

  /** Tells every index to read the slot again. */
  log(slot: number): void {
    this.changedSlots.add(slot);
  }

  close(): void {
    if (this.changedSlots.size > 0) {
      this.keyspace.set(KEYS.log(++this.head.revision), [...this.changedSlots]);
    }
    this.keyspace.set(KEYS.head, this.head);
  }

  private put(record: StoredRecord): void {
    this.keyspace.set(KEYS.record(record.slot_index), record);
    for (const key of pointersTo(record)) this.keyspace.set(key, record.slot_index);
    this.head.counts[record.status]++;
    this.log(record.slot_index);
  }
}
