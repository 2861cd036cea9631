import { clip } from '../../../agent/text/clip.js';
import type { Keyspace, ReadonlyKeyspace } from '../../../runtime/actor.js';
import { keyOf, type Lists } from './layout.js';

const MAX_NOTIFICATIONS = 1000;
const MAX_NOTIFICATION_CHARS = 20_000;

/** The change cannot be made. Throw it before anything is stored. */
export class Refusal extends Error {}

export async function allOf<List extends keyof Lists>(
  keyspace: ReadonlyKeyspace,
  list: List,
): Promise<Lists[List][]> {
  return (await keyspace.list<Lists[List]>(list)).map(([, record]) => record);
}

/** An organiser's lists, as one change sees them. */
export class Records {
  readonly notified: number[] = [];

  constructor(
    readonly keyspace: Keyspace,
    readonly now: number,
  ) {}

  all<List extends keyof Lists>(list: List): Promise<Lists[List][]> {
    return allOf(this.keyspace, list);
  }

  get<List extends keyof Lists>(list: List, id: number): Promise<Lists[List] | undefined> {
    return this.keyspace.get(keyOf(list, id));
  }

  put<List extends keyof Lists>(list: List, record: Lists[List]): void {
    this.keyspace.set(keyOf(list, record.id), record);
  }

  remove(list: keyof Lists, id: number): void {
    this.keyspace.delete(keyOf(list, id));
  }

  /** No number is given twice. */
  async nextNumber(list: keyof Lists): Promise<number> {
    const key = `count/${list}`;
    const number = ((await this.keyspace.get<number>(key)) ?? 0) + 1;
    this.keyspace.set(key, number);
    return number;
  }

  /** With `keep`, only that many of the latest records stay. */
  async add<List extends keyof Lists>(
    list: List,
    fields: Omit<Lists[List], 'id'>,
    keep = Infinity,
  ): Promise<number> {
    const id = await this.nextNumber(list);
    this.keyspace.set(keyOf(list, id), { ...fields, id });
    if (id > keep) this.remove(list, id - keep);
    return id;
  }

  async notify(title: string, text: string): Promise<void> {
    const fields = { at: this.now, title, text: clip(text, MAX_NOTIFICATION_CHARS), isRead: false };
    this.notified.push(await this.add('notification/', fields, MAX_NOTIFICATIONS));
  }
}
