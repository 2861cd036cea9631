import { ErrorCode, type NatsConnection } from 'nats';
import { z } from 'zod';
import { codeOf, InputError } from '../../../protocol/errors.js';
import type { SkillInfo, SkillOutcome } from './types.js';
import { LIST_SUBJECT, runSubjectOf } from './subjects.js';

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
