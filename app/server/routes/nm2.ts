import { z } from 'zod';
import * as wire from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import type { Chat } from '../chat/chat.js';
import type { Routes } from './routes.js';
import { namedUser } from './user.js';

const MAX_CONVERSATION_MIB = 8;

/** `config` is the shape that is read back, and `nm2` the one that other requests use. */
const ConfigRequest = wire.KnobChanges.extend({
  ...namedUser,
  config: wire.KnobSettings.optional(),
  nm2: wire.KnobSettings.optional(),
});

export function addWritingRoutes(routes: Routes, memories: Memories): void {
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/write',
      summary: 'Write a record. A new value for an entity and attribute supersedes the old one',
      request: wire.WriteRequest.extend(namedUser),
      reply: wire.WriteReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).write(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/correct',
      summary: 'Make a new version of an active record',
      request: wire.CorrectRequest.extend(namedUser),
      reply: wire.WriteReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).correct(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/retract',
      summary: 'Retract a record, or all that share its origin',
      request: wire.RetractRequest.extend(namedUser),
      reply: wire.RetractReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).retract(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/approve',
      summary: 'Let a record out of quarantine',
      request: wire.RecordRequest.extend(namedUser),
      reply: wire.WriteReply,
    },
    ({ user, ...request }) => memories.memoryOf(user).approve(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/ingest',
      summary: 'Store one conversation word for word, a record for each turn',
      request: wire.IngestRequest.extend(namedUser),
      reply: wire.IngestReply,
      maxBodyMiB: MAX_CONVERSATION_MIB,
      isBulk: true,
    },
    ({ user, ...request }) => memories.memoryOf(user).ingest(request),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/compact',
      summary: 'Turn the older part of a long context into records, and report the hot window',
      request: wire.CompactRequest.extend(namedUser),
      reply: wire.CompactReply,
      maxBodyMiB: MAX_CONVERSATION_MIB,
      isBulk: true,
    },
    ({ user, ...request }) => memories.memoryOf(user).compact(request),
  );
}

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

export function addAdminRoutes(routes: Routes, memories: Memories, chat: Chat | undefined): void {
  routes.json(
    {
      method: 'get',
      path: '/v1/nm2/config',
      summary: "Read a user's knobs",
      request: z.object(namedUser),
      reply: wire.ConfigReply,
    },
    ({ user }) => memories.memoryOf(user).config(),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/config',
      summary: "Change some of a user's knobs, given beside `user` or under `config` or `nm2`",
      request: ConfigRequest,
      reply: wire.ConfigReply,
    },
    ({ user, config, nm2, ...knobs }) =>
      memories.memoryOf(user).configure({ ...config, ...nm2, ...knobs }),
  );
  routes.json(
    {
      method: 'post',
      path: '/v1/nm2/session',
      summary: 'Save, load, list or delete copies of a memory, or reset it',
      request: wire.SessionRequest.extend(namedUser),
      reply: wire.SessionReply,
      isBulk: true,
    },
    ({ user, ...request }) => memories.memoryOf(user).session(request),
  );
  routes.json(
    {
      method: 'delete',
      path: '/v1/nm2/user',
      summary: "Erase a user's records, sessions, indexes and journal",
      request: z.object(namedUser),
      reply: wire.DeleteUserReply,
      isBulk: true,
    },
    ({ user }) => {
      chat?.turns.drop(user);
      return memories.deleteUser(user);
    },
  );
}
