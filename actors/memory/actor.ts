import { MAX_PAGES, MemoryRefusal, PAGE_RECORDS } from '../../protocol/memory/index.js';
import { defineActor, type Actor, type Keyspace } from '../../runtime/actor.js';
import { correct } from './commands/correct.js';
import { Ledger } from './commands/ledger.js';
import { store } from './commands/passages.js';
import { retract } from './commands/retract.js';
import { session } from './commands/sessions.js';
import { configure, embed, note } from './commands/upkeep.js';
import { approve, write } from './commands/write.js';
import {
  COMMANDS,
  memoryContract,
  type Command,
  type CommandInput,
  type CommandName,
  type CommandOutput,
  type Verdict,
} from '../../protocol/memory/messages.js';
import { memoryQueries } from './queries/queries.js';
import { Residents } from './queries/residents.js';

const DEFAULT_RESIDENT_USERS = 64;

export interface MemoryOptions {
  /** Each user's capacity. */
  maxPages?: number;
  /** How many users' indexes a thread keeps in memory. */
  residentUsers?: number;
}

type Handler<Name extends CommandName> = (
  ledger: Ledger,
  input: CommandInput<Name>,
) => CommandOutput<Name> | Promise<CommandOutput<Name>>;

/** Each makes its refusals before its first change. */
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
  const residents = new Residents(options.residentUsers ?? DEFAULT_RESIDENT_USERS);
  return defineActor({
    ...memoryContract,
    longLived: true,
    queries: memoryQueries(residents, capacity),
    forget: (scope) => residents.forget(scope),
    receive: (command, { keyspace }) => carryOut(command, keyspace, capacity),
  });
}

async function carryOut(command: Command, keyspace: Keyspace, capacity: number): Promise<Verdict> {
  const handler = HANDLERS[command.name] as (ledger: Ledger, input: unknown) => unknown;
  const ledger = await Ledger.open(keyspace, command, capacity);
  try {
    const output = await handler(ledger, COMMANDS[command.name].accepts.parse(command.input));
    ledger.close();
    return { kind: 'done', output };
  } catch (error) {
    if (!(error instanceof MemoryRefusal)) throw error;
    return { kind: 'refused', code: error.code, message: error.message };
  }
}
