import { partsOf, type Address } from '../../protocol/address.js';
import type { Backend } from '../backend.js';
import { ThreadDied } from '../errors.js';
import type { JobServices } from '../threads/calls.js';
import type { Router } from './router.js';

type ReadServices = Pick<JobServices, 'get' | 'list' | 'putFile' | 'filePath'>;

/** The stored keyspace and the files of one actor. */
export function storedDataOf({ journal, files }: Backend, address: Address): ReadServices {
  const { scope } = partsOf(address);
  return {
    get: (key) => journal.local.value(address, key) ?? null,
    list: (prefix) => Promise.resolve(journal.local.entries(address, prefix)),
    putFile: (bytes) => files.put(scope, bytes),
    filePath: (hash) => files.pathOf(scope, hash),
  };
}

export async function runQuery(
  router: Router,
  address: Address,
  query: string,
  body: unknown,
): Promise<unknown> {
  await router.backend.journal.catchUp(address);
  const services = storedDataOf(router.backend, address);
  for (let deaths = 0; ; deaths++) {
    try {
      return await router.pool.sharedThread().answer(address, query, body, services);
    } catch (error) {
      if (!(error instanceof ThreadDied) || deaths >= router.restarts.limit) throw error;
    }
  }
}
