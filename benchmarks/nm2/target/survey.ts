import { randomUUID } from 'node:crypto';
import { InputError } from '../../../protocol/errors.js';
import { TargetMemory } from './memory.js';
import { isTargetError, TargetFault, unlessStopped, type TargetServer } from './server.js';

const UNTESTED = 'Whether users are kept apart cannot be tested.';
const SHARED =
  'The target server has one memory for all users, so trials would disturb it and each other. ' +
  'If nobody else uses the server meanwhile, give --target-sessions: its memory is then saved ' +
  'before each trial, and put back afterwards.';

/**
 * Finds out whether trials can use the server, and refuses one on which they would do harm. Returns
 * why its store cannot be read, if it cannot.
 */
export async function surveyTarget(
  server: TargetServer,
  { bySession, signal }: { bySession: boolean; signal: AbortSignal },
): Promise<string | undefined> {
  const memoryOf = (user?: string): TargetMemory => new TargetMemory(server, { user }, signal);
  const stranger = (): string => `nm2-${randomUUID()}`;
  const user = bySession ? undefined : stranger();
  const memory = memoryOf(user);
  let isEmpty: boolean;
  try {
    isEmpty = (await memory.records({ status: 'all', limit: 1 })).records.length === 0;
    if (bySession) await Promise.all([memory.sessions(), memory.config()]);
  } catch (error) {
    if (!isTargetError(error)) throw error;
    if (bySession) throw new InputError(`--target-sessions cannot be used. ${error.message}`);
    if (error instanceof TargetFault && error.kind !== 'failed') return error.message;
    throw new InputError(
      `${UNTESTED} ${error.message} If it has one memory, see --target-sessions.`,
    );
  }
  if (bySession) return undefined;
  if (!isEmpty) throw new InputError(SHARED);

  const diagnostics = await memory.diagnostics().catch(unlessStopped);
  if (diagnostics?.user !== user && (await showsWrites(memory, memoryOf(stranger())))) {
    throw new InputError(SHARED);
  }
  return undefined;
}

/** The memory is empty, so this write can displace nothing. */
async function showsWrites(writer: TargetMemory, reader: TargetMemory): Promise<boolean> {
  const text = 'A test of whether users are kept apart.';
  const written = await writer.write({ text, force: true }).catch((error: unknown) => {
    if (!isTargetError(error)) throw error;
    throw new InputError(`${UNTESTED} ${error.message}`);
  });
  const isShared = (await reader.allRecords()).length > 0;
  await writer.retract({ record_id: written.record.record_id }).catch(unlessStopped);
  return isShared;
}
