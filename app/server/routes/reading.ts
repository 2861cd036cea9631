import { z } from 'zod';
import * as wire from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import type { Routes } from '../route.js';
import { namedUser } from './user.js';

export function addReadingRoutes(routes: Routes, memories: Memories): void {
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/probe',
      summary: 'Route a query to the records that answer it. May abstain',
      request: wire.ProbeRequest.extend(namedUser),
      reply: wire.ProbeReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).probe(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/search',
      summary: 'Rank the active records, best first. Never abstains',
      request: wire.SearchRequest.extend(namedUser),
      reply: wire.SearchReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).search(request),
  );
  routes.json(
    {
      method: 'get',
      path: '/v1/nm2/records',
      summary: 'List records, oldest first',
      request: wire.RecordsRequest.extend(namedUser),
      reply: wire.RecordsReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).records(request),
  );
  routes.json(
    {
      method: 'get',
      path: '/v1/nm2/trace',
      summary: 'List the latest routing decisions',
      request: wire.TraceRequest.extend(namedUser),
      reply: wire.TraceReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).trace(request),
  );
  addInspectionRoutes(routes, memories, '/v1/nm2', z.object(namedUser));
}

/** These two are the same under both prefixes. */
export function addInspectionRoutes(
  routes: Routes,
  memories: Memories,
  prefix: string,
  whose: z.ZodObject<{ user: z.ZodType<string> }>,
): void {
  routes.json(
    {
      method: 'get',
      path: `${prefix}/audit`,
      summary: 'Check that the records and their indexes agree',
      request: whose,
      reply: wire.AuditReply,
      isBulk: true,
    },
    ({ user }) => memories.memoryOf(user).audit(),
  );
  routes.json(
    {
      method: 'get',
      path: `${prefix}/export`,
      summary: 'Export the records of every status, and the knobs',
      request: wire.ExportRequest.extend(whose.shape),
      reply: wire.ExportReply,
      isBulk: true,
    },
    ({ user, ...request }) => memories.memoryOf(user).export(request),
  );
}
