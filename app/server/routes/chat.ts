import { ReadableStream, TextEncoderStream } from 'node:stream/web';
import type { Context } from 'hono';
import { z } from 'zod';
import { MemoryMode, TurnReport } from '../../../actors/memory/conversation/index.js';
import type { Fields } from '../../../agent/model/json.js';
import { KnobChanges, UserName } from '../../../protocol/memory/index.js';
import { check } from '../body.js';
import type { Chat } from '../chat/chat.js';
import { latestTurn, withMemory } from '../chat/messages.js';
import {
  asStream,
  OpenAiError,
  relay,
  type Upstream,
  type UpstreamReply,
} from '../chat/upstream.js';
import { ErrorBody, HttpError, invalid } from '../errors.js';
import type { Routes } from './routes.js';
import { noUser, userOf, type Users } from './user.js';

/** Room for images. */
const MAX_CHAT_MIB = 32;
/** Stands for the configured model. */
const OWN_MODEL = 'lilith';

/** Passed on as unknown, these would leave memory on for someone who meant to turn it off. */
const MISSPELT_FIELD = /^(mem(ory)?[\s_-]?mode?s?|nm[_-]?2)$/i;

const ChatRequest = z.looseObject({
  model: z.string().nullish(),
  messages: z.array(z.looseObject({ role: z.string() })).min(1),
  stream: z.boolean().nullish(),
  user: UserName.nullish(),
  /** OpenAI's successor to `user`. */
  safety_identifier: UserName.nullish(),
  memory_mode: MemoryMode.nullish(),
  nm2: KnobChanges.nullish(),
});

/** The model's own errors keep OpenAI's shape. */
const ChatError = z.union([
  ErrorBody,
  z.object({ error: OpenAiError, message: z.string(), nm2: TurnReport }),
]);

const Model = z.object({
  id: z.string(),
  object: z.literal('model'),
  created: z.int(),
  owned_by: z.string(),
});

export function addChatRoutes(routes: Routes, chat: Chat | undefined, users: Users): void {
  routes.raw(
    {
      method: 'post',
      path: '/v1/chat/completions',
      summary: "Ask the upstream model, with the user's memory. Other fields are passed on",
      request: ChatRequest,
      reply: z.looseObject({ nm2: TurnReport }),
      error: ChatError,
      maxBodyMiB: MAX_CHAT_MIB,
      streams: true,
    },
    (context, body) => complete(context, body, chat, users),
  );
  routes.json(
    {
      method: 'get',
      path: '/v1/models',
      summary: 'List the configured model, and the name that stands for it',
      request: z.object({}),
      reply: z.object({ object: z.literal('list'), data: z.array(Model) }),
    },
    () => {
      const ids = new Set(chat && [chat.upstream.model, OWN_MODEL]);
      const data = [...ids].map(
        (id) => ({ id, object: 'model', created: 0, owned_by: 'lilith' }) as const,
      );
      return { object: 'list' as const, data };
    },
  );
}

async function complete(
  context: Context,
  body: Fields,
  chat: Chat | undefined,
  users: Users,
): Promise<Response> {
  const { memory_mode, nm2, ...request } = check(ChatRequest, body);
  const misspelt = Object.keys(request).find((name) => MISSPELT_FIELD.test(name));
  if (misspelt) throw invalid(`Unknown field ${misspelt} (Lilith's are memory_mode and nm2)`);
  const misplaced = Object.keys(context.req.query()).find((name) => name in ChatRequest.shape);
  if (misplaced) throw invalid(`${misplaced}: Belongs in the body`);
  if (!chat) {
    const fix = 'Start the server with LILITH_MODEL and OPENAI_BASE_URL set.';
    throw new HttpError(400, 'no_model', `No model is set, so only the memory routes work. ${fix}`);
  }

  const { signal } = context.req.raw;
  const mode = memory_mode ?? 'on';
  const { index, ...latest } = latestTurn(request.messages);
  const user = userOf(context, users, request.user ?? request.safety_identifier ?? undefined);
  if (user === undefined && mode !== 'off') throw noUser(users);
  const turn =
    user === undefined
      ? undefined
      : await chat.turns.prepare({
          user,
          ...latest,
          nm2: nm2 ?? undefined,
          mode,
          signal,
        });

  const { upstream } = chat;
  const model = !request.model || request.model === OWN_MODEL ? upstream.model : request.model;
  const messages = turn?.block ? withMemory(request.messages, index, turn.block) : request.messages;
  const reply = await upstream.complete({ ...request, model, messages }, signal);
  if (reply.kind !== 'error') turn?.markAnswered();
  const extra = { nm2: { learn: null, recall: null, ...turn?.report, memory_mode: mode } };
  return respond(reply, { upstream, extra, isStreamed: request.stream === true });
}

function respond(
  reply: UpstreamReply,
  { upstream, extra, isStreamed }: { upstream: Upstream; extra: Fields; isStreamed: boolean },
): Response {
  if (reply.kind === 'error') {
    const { error, status, headers } = reply;
    return Response.json({ error, message: error.message, ...extra }, { status, headers });
  }
  const headers = {
    ...reply.headers,
    'content-type': 'text/event-stream; charset=utf-8',
    // Asks a proxy such as nginx not to hold chunks back.
    'x-accel-buffering': 'no',
  };
  if (reply.kind === 'stream') {
    const events = ReadableStream.from(relay(upstream, reply.bytes, extra));
    return new Response(events.pipeThrough(new TextEncoderStream()), { headers });
  }
  const completion = { ...reply.completion, ...extra };
  if (isStreamed) return new Response(asStream(completion), { headers });
  return Response.json(completion, { headers: reply.headers });
}
