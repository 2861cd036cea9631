import * as wire from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import type { Routes } from '../route.js';
import { namedUser } from './user.js';

const MAX_CONVERSATION_MIB = 8;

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
