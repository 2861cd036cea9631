import {
  MEMORY_LIMITS,
  MemoryRefusal,
  type SavedSession,
  type SessionReply,
  type SessionRequest,
} from '../../../protocol/memory/index.js';
import type { Keyspace } from '../../../runtime/actor.js';
import { emptyHead, KEYS, PREFIX, scan, type Head } from '../layout.js';
import type { Transaction } from './transaction.js';

type Part = [key: string, value: unknown][];
type SavedHead = Pick<Head, 'size' | 'counts' | 'knobs' | 'recentPages'>;

export async function session(
  transaction: Transaction,
  { action, name }: SessionRequest,
): Promise<SessionReply> {
  const { keyspace } = transaction;
  const sessions = (await keyspace.get<SavedSession[]>(KEYS.sessions)) ?? [];
  if (action === 'reset') await reset(transaction);
  if (action === 'reset' || action === 'list') return { action, sessions };

  if (name === undefined) {
    throw new MemoryRefusal('invalid', `To ${action} a session, give its name.`);
  }
  const others = sessions.filter((saved) => saved.name !== name);
  if (action !== 'save' && others.length === sessions.length) {
    throw new MemoryRefusal('not_found', `There is no session named ${JSON.stringify(name)}.`);
  }
  if (action === 'load') {
    await load(transaction, name);
    return { action, name, sessions };
  }
  if (action === 'save') checkLimits(transaction.head, others);
  await clear(keyspace, [KEYS.session(name)]);
  const kept = action === 'save' ? [...others, await save(transaction, name)] : others;
  keyspace.set(KEYS.sessions, kept);
  return { action, name, sessions: kept };
}

function checkLimits({ size }: Head, others: SavedSession[]): void {
  const { sessions, sessionRecords } = MEMORY_LIMITS;
  if (others.length >= sessions) {
    throw new MemoryRefusal(
      'full',
      `A user may have ${sessions} saved sessions. Delete one first.`,
    );
  }
  if (size > sessionRecords) {
    const message = `A session holds at most ${sessionRecords} records, and this memory has ${size}.`;
    throw new MemoryRefusal('full', message);
  }
}

async function save({ keyspace, head, command }: Transaction, name: string): Promise<SavedSession> {
  const { size, counts, knobs, recentPages } = head;
  const parts: Part[] = [];
  for await (const part of scan(keyspace, PREFIX.content)) parts.push(part);
  parts.forEach((part, index) => keyspace.set(`${KEYS.session(name)}part/${index}`, part));
  keyspace.set(`${KEYS.session(name)}head`, {
    size,
    counts,
    knobs,
    recentPages,
  } satisfies SavedHead);
  return { name, saved_at: command.time, records: size };
}

async function load(transaction: Transaction, name: string): Promise<void> {
  const { keyspace } = transaction;
  const saved = await keyspace.get<SavedHead>(`${KEYS.session(name)}head`);
  const parts = await keyspace.list<Part>(`${KEYS.session(name)}part/`);
  await clear(keyspace, [PREFIX.content, PREFIX.vectors, PREFIX.log]);
  for (const [key, value] of parts.flatMap(([, part]) => part)) keyspace.set(key, value);
  transaction.head = {
    ...emptyHead(transaction.command.nonce),
    ...saved,
    decisions: transaction.head.decisions,
  };
}

async function reset(transaction: Transaction): Promise<void> {
  await clear(transaction.keyspace, [PREFIX.content, PREFIX.vectors, PREFIX.log, PREFIX.trace]);
  transaction.head = emptyHead(transaction.command.nonce);
}

async function clear(keyspace: Keyspace, prefixes: string[]): Promise<void> {
  const keys: string[] = [];
  for (const prefix of prefixes) {
    for await (const part of scan(keyspace, prefix)) keys.push(...part.map(([key]) => key));
  }
  // Only now, since every listing has to look through the changes made so far.
  for (const key of keys) keyspace.delete(key);
}
