import { ErrorCode, type Msg, type NatsConnection, type Subscription } from 'nats';
import pLimit from 'p-limit';
import { z } from 'zod';
import { codeOf, InputError, messageOf } from '../../../protocol/errors.js';
import { idInUse } from '../assistant/stored-call.js';
import { infoOf } from './registry.js';
import type { RegisteredSkill, SkillInfo, SkillOutcome, SkillRunOptions } from './types.js';

export const LIST_SUBJECT = 'skill.list';
const MAX_RUNNING = 8;
const MAX_WAITING = 200;
const MAX_ID_CHARS = 200;

/** Servers of one skill share its requests. */
const QUEUE = 'lilith-skills';

/** A dot or a space would split the subject, and `*` would match others. */
export function runSubjectOf(skill: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
  return `skill.run.${skill.replace(/[\s.*>%]/g, escape)}`;
}

const Request = z.strictObject({ task: z.string(), id: z.string().max(MAX_ID_CHARS).optional() });

const STOPPED = 'The server was stopped. A request with an id resumes if it is sent again.';

/** Answers requests for these skills. Returns what ends that, and tells those who still wait. */
export async function serveSkills(
  nats: NatsConnection,
  skills: RegisteredSkill[],
  options: Pick<SkillRunOptions, 'waitForApproval'>,
): Promise<() => Promise<void>> {
  const limit = pLimit(MAX_RUNNING);
  const subscriptions: Subscription[] = [];
  const unanswered = new Set<Msg>();

  function answer(subject: string, replyTo: (message: Msg) => Promise<unknown>): void {
    async function respond(message: Msg): Promise<void> {
      unanswered.add(message);
      try {
        const reply = JSON.stringify(await replyTo(message));
        if (unanswered.has(message)) message.respond(reply);
        unanswered.delete(message);
      } catch (error) {
        refuse(message, messageOf(error));
      }
    }
    const callback = (error: unknown, message: Msg): void => void (error ?? respond(message));
    subscriptions.push(nats.subscribe(subject, { queue: QUEUE, callback }));
  }

  function refuse(message: Msg, error: string): void {
    if (unanswered.delete(message) && !nats.isClosed()) message.respond(JSON.stringify({ error }));
  }

  answer(LIST_SUBJECT, () => Promise.resolve({ skills: skills.map(infoOf) }));
  for (const skill of skills) {
    const run = joining((task, id) => {
      if (limit.pendingCount >= MAX_WAITING) throw new Error('Too many requests are waiting.');
      // A stranger's id must not reach the runs of this machine's own programs.
      const ownId = id === undefined ? undefined : `nats ${id}`;
      return limit(() => skill.run(task, { ...options, id: ownId }));
    });
    answer(runSubjectOf(skill.name), (message) => {
      const { task, id } = requestIn(message.string());
      return run(task, id);
    });
  }
  await nats.flush();

  return async () => {
    for (const subscription of subscriptions) subscription.unsubscribe();
    limit.clearQueue();
    for (const message of unanswered) refuse(message, STOPPED);
    // With NATS away, there is nobody left to tell.
    await nats.flush().catch(() => {});
  };
}

type Run = (task: string, id: string | undefined) => Promise<SkillOutcome>;

/** A client that timed out sends its id again, perhaps while the run still goes on. */
function joining(run: Run): Run {
  const running = new Map<string, { task: string; outcome: Promise<SkillOutcome> }>();
  return (task, id) => {
    if (id === undefined) return run(task, id);
    const first = running.get(id);
    if (first && first.task !== task) throw idInUse('task');
    const outcome = first?.outcome ?? run(task, id).finally(() => running.delete(id));
    running.set(id, { task, outcome });
    return outcome;
  };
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

const LIST_TIMEOUT_MS = 10_000;
const RUN_TIMEOUT_MS = 3_600_000;

const Refusal = z.object({ error: z.string() });
const Listing = z.object({
  skills: z.array(
    z.object({ name: z.string(), description: z.string(), tags: z.array(z.string()) }),
  ),
});
const Outcome = z.object({
  answer: z.string(),
  ok: z.boolean(),
  tool_calls: z.int(),
  model_calls: z.int(),
  seconds: z.number(),
});

/** The skills that `lilith skills serve` offers, perhaps on another machine. */
export class RemoteSkills {
  constructor(private readonly nats: NatsConnection) {}

  async list(): Promise<SkillInfo[]> {
    return Listing.parse(await this.request(LIST_SUBJECT, {}, LIST_TIMEOUT_MS)).skills;
  }

  async run(skill: string, request: { task: string; id?: string }): Promise<SkillOutcome> {
    return Outcome.parse(await this.request(runSubjectOf(skill), request, RUN_TIMEOUT_MS));
  }

  private async request(subject: string, body: object, timeout: number): Promise<unknown> {
    const reply = await this.nats
      .request(subject, JSON.stringify(body), { timeout })
      .catch((cause: unknown) => {
        if (codeOf(cause) !== ErrorCode.NoResponders) throw cause;
        const fix = 'Check the name, and that `lilith skills serve` runs.';
        throw new InputError(`Nobody answers ${subject}. ${fix}`, { cause });
      });
    const refusal = Refusal.safeParse(reply.json());
    if (refusal.success) throw new Error(refusal.data.error);
    return reply.json();
  }
}
