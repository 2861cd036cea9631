import { bundled } from '../../../agent/bundle.js';
import { encode } from '../../../protocol/codec.js';
import { InputError } from '../../../protocol/errors.js';
import {
  LIBRARY_SCOPE_NAME,
  libraryContract,
  libraryOf,
  type GivenRule,
  type LibraryReply,
} from '../../../protocol/heuristics.js';
import type { Backend } from '../../../runtime/backend.js';
import type { NatsBackend } from '../../../runtime/nats/backend.js';
import { Runtime } from '../../../runtime/runtime.js';

/** Hosts the library for as long as that takes, so it needs no model, run or node. */
export async function importRules(
  backend: Backend | NatsBackend,
  rules: GivenRule[],
): Promise<Extract<LibraryReply, { kind: 'imported' }>> {
  const scope = await backend.scopes.share(LIBRARY_SCOPE_NAME);
  const file = await backend.files.put(scope, encode(rules));
  const workers = {
    entry: bundled('heuristics-worker'),
    threads: 1,
  };
  const runtime = new Runtime({ backend, workers });
  try {
    if ('broker' in backend) {
      await backend.delivery.serveOnly(({ role }) => role === libraryContract.role);
    }
    const reply = await runtime.ask(libraryOf(scope), { type: 'import', file });
    if (reply.kind === 'imported') return reply;
    throw new InputError(`Nothing was imported. ${reply.kind === 'refused' ? reply.cause : ''}`);
  } finally {
    await runtime.close();
  }
}
