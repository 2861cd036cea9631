import { encode } from '../../../protocol/codec.js';
import { InputError } from '../../../protocol/errors.js';
import {
  LIBRARY_SCOPE_NAME,
  libraryOf,
  type GivenRule,
  type LibraryReply,
} from '../../../protocol/heuristics.js';
import type { Backend } from '../../../runtime/backend.js';
import { Host } from '../../host/host.js';

/** Hosts the library for as long as that takes, so it needs no model, run or node. */
export async function importRules(
  backend: Backend,
  rules: GivenRule[],
): Promise<Extract<LibraryReply, { kind: 'imported' }>> {
  const scope = await backend.scopes.share(LIBRARY_SCOPE_NAME);
  const file = await backend.files.put(scope, encode(rules));
  const host = new Host(backend, { roles: ['heuristics'] });
  try {
    await host.serve();
    const reply = await host.runtime.ask(libraryOf(scope), { type: 'import', file });
    if (reply.kind === 'imported') return reply;
    throw new InputError(`Nothing was imported. ${reply.kind === 'refused' ? reply.cause : ''}`);
  } finally {
    await host.close();
  }
}
