import type { Msg, NatsConnection } from 'nats';
import pLimit from 'p-limit';
import { z } from 'zod';
import { InputError, messageOf } from '../../protocol/errors.js';
import { infoOf, type RegisteredSkill, type SkillRunOptions } from './registry.js';
import { LIST_SUBJECT, runSubjectOf } from './subjects.js';

const MAX_RUNNING = 8;
const MAX_WAITING = 200;
const MAX_ID_CHARS = 200;

/** Servers of one skill share its requests. */
const QUEUE = 'lilith-skills';

const Request = z.strictObject({ task: z.string(), id: z.string().max(MAX_ID_CHARS).optional() });

/** Answers requests for these skills until the connection closes. */
export async function serveSkills(
  nats: NatsConnection,
  skills: RegisteredSkill[],
  options: Pick<SkillRunOptions, 'waitForApproval'>,
): Promise<void> {
  const limit = pLimit(MAX_RUNNING);

  function answer(subject: string, replyTo: (message: Msg) => Promise<unknown>): void {
    async function respond(message: Msg): Promise<void> {
      try {
        message.respond(JSON.stringify(await replyTo(message)));
      } catch (error) {
        if (!nats.isClosed()) message.respond(JSON.stringify({ error: messageOf(error) }));
      }
    }
    nats.subscribe(subject, {
      queue: QUEUE,
      callback: (error, message) => void (error ?? respond(message)),
    });
  }

  answer(LIST_SUBJECT, () => Promise.resolve({ skills: skills.map(infoOf) }));
  for (const skill of skills) {
    answer(runSubjectOf(skill.name), async (message) => {
      const { task, id } = requestIn(message.string());
      if (limit.pendingCount >= MAX_WAITING) throw new Error('Too many requests are waiting.');
      // A stranger's id must not reach the runs of this machine's own programs.
      const ownId = id === undefined ? undefined : `nats ${id}`;
      return limit(() => skill.run(task, { ...options, id: ownId }));
    });
  }
  await nats.flush();
}

/** A body that does not start as an object is the task itself. */
function requestIn(body: string): z.infer<typeof Request> {
  if (!body.trimStart().startsWith('{')) return { task: body };
  try {
    return Request.parse(JSON.parse(body));
  } catch (cause) {
    const why = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    throw new InputError(`A request is plain text, or {"task", "id"}. ${why}`, { cause });
  }
}
