import { z } from 'zod';
import * as wire from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import type { Routes } from './routes.js';
import { optionalUser } from './user.js';
import { addInspectionRoutes } from './nm2.js';

const RecordRequest = wire.RecordRequest.extend(optionalUser);

/** The routes of NM2's own service, which knows only one user. */
export function addNaturalMemoryRoutes(routes: Routes, memories: Memories): void {
  routes.json(
    {
      method: 'get',
      path: '/v1/memory',
      summary: 'List records, oldest first',
      request: wire.RecordsRequest.extend(optionalUser),
      reply: wire.RecordsReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).records(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/memory',
      summary: 'Write a record',
      request: wire.WriteRequest.extend({ ...optionalUser, force: z.boolean().default(true) }),
      reply: wire.WriteReply,
      status: 201,
    },
    ({ user, ...request }) => memories.memoryOf(user).write(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/memory/reset',
      summary: 'Empty a memory',
      request: z.object(optionalUser),
      reply: z.object({ reset: z.boolean(), memory: wire.MemoryStats }),
      isBulk: true,
    },
    async ({ user }) => {
      const memory = memories.memoryOf(user);
      await memory.session({ action: 'reset' });
      return { reset: true, memory: await memory.stats() };
    },
  );
  addInspectionRoutes(routes, memories, '/v1/memory', z.object(optionalUser));
  // Last, so that `reset`, `audit` and `export` are not taken for ids.
  addRoutesById(routes, memories);
}

function addRoutesById(routes: Routes, memories: Memories): void {
  const path = '/v1/memory/{record_id}';
  routes.json(
    {
      method: 'get',
      path,
      summary: 'Read a record of any status',
      request: RecordRequest,
      reply: wire.MemoryRecord,
    },
    ({ user, ...request }) => memories.memoryOf(user).record(request),
  );
  routes.json(
    {
      method: 'post',
      path,
      summary: 'Make a new version of an active record',
      request: wire.CorrectRequest.extend(optionalUser),
      reply: wire.WriteReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).correct(request),
  );
  routes.json(
    {
      method: 'delete',
      path,
      summary: 'Retract a record',
      request: RecordRequest,
      reply: wire.RetractReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).retract(request),
  );
}
