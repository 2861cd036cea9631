import { z } from 'zod';
import { TurnReport } from '../../../actors/memory/conversation/index.js';
import { Knobs, MemoryStats, TraceEntry } from '../../../protocol/memory/index.js';
import type { Memories } from '../../services/memory/open.js';
import { VERSION } from '../../settings/version.js';
import type { Chat } from '../chat/chat.js';
import type { Routes } from './routes.js';
import { optionalUser } from './user.js';

const Diagnostics = z.object({
  version: z.string(),
  uptime_seconds: z.number(),
  model: z.string().nullable(),
  cheap_model: z.string().nullable(),
  embedding_model: z.string().nullable(),
  backend: z.enum(['embedded', 'nats']),
  restarts: z.int(),
  problems: z.array(z.string()),
  user: z.string(),
  memory: MemoryStats,
  /** The records that wait for a vector, while a model is there or on its way. */
  vectors_pending: z.int(),
  config: Knobs,
  last_decision: TraceEntry.nullable(),
  /** Of the latest chat request that this process served. */
  last_turn: TurnReport.nullable(),
});

export function addDiagnosticsRoute(routes: Routes, memories: Memories, chat?: Chat): void {
  routes.json(
    {
      method: 'get',
      path: '/v1/diagnostics',
      summary: "Show the server's state, and that of one user's memory",
      request: z.object(optionalUser),
      reply: Diagnostics,
    },
    async ({ user }) => {
      const memory = memories.memoryOf(user);
      const { trace } = await memory.trace({ limit: 1 });
      return {
        version: VERSION,
        uptime_seconds: process.uptime(),
        model: chat?.upstream.model ?? null,
        cheap_model: chat?.cheapModel ?? null,
        ...memories.diagnostics(),
        user,
        vectors_pending: await memory.vectorsPending(),
        memory: await memory.stats(),
        ...(await memory.config()),
        last_decision: trace.at(-1) ?? null,
        last_turn: chat?.turns.lastReportOf(user) ?? null,
      };
    },
  );
}
