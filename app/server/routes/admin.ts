import { z } from 'zod';
import * as wire from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import type { Chat } from '../chat/chat.js';
import type { Routes } from '../route.js';
import { namedUser } from './user.js';

/** `config` is the shape that is read back, and `nm2` the one that other requests use. */
const ConfigRequest = wire.KnobChanges.extend({
  ...namedUser,
  config: wire.KnobChanges.optional(),
  nm2: wire.KnobChanges.optional(),
});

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
