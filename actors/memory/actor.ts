// Long-term memory (NM2): one actor for each user, which holds that user's records.
// Callers reach it through `Memory` in client.ts.
import { MAX_PAGES, MemoryRefusal, PAGE_RECORDS } from '../../protocol/memory/index.js';
import {
  COMMANDS,
  memoryContract,
  type Command,
  type CommandInput,
  type CommandName,
  type CommandOutput,
  type Verdict,
} from '../../protocol/memory/messages.js';
import { defineActor, type Actor, type Keyspace } from '../../runtime/actor.js';
import { correct } from './commands/correct.js';
import { Transaction } from './commands/transaction.js';
import { session } from './commands/sessions.js';
import { configure, embed, note } from './commands/bookkeeping.js';
import { approve, retract, store, write } from './commands/write.js';
import { memoryQueries } from './queries/queries.js';
import { IndexCache } from './queries/index-cache.js';
import type { VectorSource } from './queries/meaning.js';

const DEFAULT_CACHED_USERS = 64;

interface MemoryOptions {
  /** Each user's capacity. */
  maxPages?: number;
  /** How many users' indexes a thread keeps in memory. */
  cachedUsers?: number;
  /** Without it, search goes by words alone. */
  vectors?: VectorSource;
}

type Handler<Name extends CommandName> = (
  transaction: Transaction,
  input: CommandInput<Name>,
) => CommandOutput<Name> | Promise<CommandOutput<Name>>;

/** A handler that refuses must do so before it changes anything. */
const HANDLERS: { [Name in CommandName]: Handler<Name> } = {
  write,
  correct,
  approve,
  retract,
  store,
  configure,
  session,
  note,
  embed,
};

/**
 * One user's memory. Messages change the keyspace and nothing else. Only queries touch the index,
 * and they see only what is committed, so a handler that crashes or runs again leaves no mark on it.
 */
export function createMemory(options: MemoryOptions): Actor {
  const capacity = (options.maxPages ?? MAX_PAGES) * PAGE_RECORDS;
  const indexes = new IndexCache(options.cachedUsers ?? DEFAULT_CACHED_USERS);
  return defineActor({
    ...memoryContract,
    longLived: true,
    queries: memoryQueries({ indexes, vectors: options.vectors }, capacity),
    forget: (scope) => indexes.forget(scope),
    receive: (command, { keyspace }) => runCommand(command, keyspace, capacity),
  });
}

async function runCommand(
  command: Command,
  keyspace: Keyspace,
  capacity: number,
): Promise<Verdict> {
  const handler = HANDLERS[command.name] as (transaction: Transaction, input: unknown) => unknown;
  const transaction = await Transaction.open(keyspace, command, capacity);
  try {
    const output = await handler(transaction, COMMANDS[command.name].accepts.parse(command.input));
    transaction.close();
    return { kind: 'done', output };
  } catch (error) {
    if (!(error instanceof MemoryRefusal)) throw error;
    return { kind: 'refused', code: error.code, message: error.message };
  }
}
