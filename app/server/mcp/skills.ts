import type { EventEmitter } from 'node:events';
import { SdkError, SdkErrorCode, type InputRequiredResult } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { DelegateInput } from '../../../actors/skills/delegate.js';
import type { Activity } from '../../../agent/loop/events.js';
import { freeName } from '../../../agent/tools/mcp/tool.js';
import type { Assistant } from '../../services/assistant/assistant.js';
import { idInUse } from '../../services/assistant/stored-call.js';
import { jobNameOf } from '../../services/skills/registry.js';
import type { RegisteredSkill, SkillRegistry } from '../../services/skills/types.js';
import { canAsk, ApprovalQuestions } from './questions.js';
import type { Call, ToolSet } from './tool-set.js';

/** Each activity is an event that is named after its job. */
export type Activities = EventEmitter<Record<string, [Activity]>>;

export interface SkillHost {
  registry: SkillRegistry;
  assistant: Assistant;
  activities: Activities;
  waitForApproval?: boolean;
}

const Input = DelegateInput.extend({
  id: z
    .string()
    .optional()
    .describe('With the same task, it resumes the run or repeats its answer.'),
});
type Input = z.infer<typeof Input>;

/** It outlasts a call that ends with a question. */
interface Run {
  task: string;
  answer: Promise<string>;
  questions: ApprovalQuestions;
  cancel: AbortController;
}

/** Each skill is a tool of its own name. */
export function addSkillTools(tools: ToolSet, host: SkillHost, closing: AbortSignal): void {
  const runs = new SkillRuns(tools, host, closing);
  for (const skill of host.registry.list()) {
    tools.add({
      name: freeName('skill', skill.name, tools.names),
      description: skill.description,
      input: Input,
      run: (input, call) => runs.serve(skill, input, call),
    });
  }
}

class SkillRuns {
  /** By job, until the host has had the answer. */
  private readonly runs = new Map<string, Run>();

  constructor(
    private readonly tools: ToolSet,
    private readonly host: SkillHost,
    private readonly closing: AbortSignal,
  ) {}

  /** Starts a run or joins it, and follows it to its answer or its next question. */
  async serve(
    skill: RegisteredSkill,
    { task, id: given }: Input,
    call: Call,
  ): Promise<string | InputRequiredResult> {
    const earlier = call.request.requestState<string>();
    const id = given ?? earlier ?? crypto.randomUUID();
    const isDurable = given !== undefined;
    const job = jobNameOf(skill.name, `mcp ${id}`, !isDurable);
    if (!isDurable && earlier !== undefined && !this.runs.has(job)) {
      throw new Error('The run that asked has ended. Only a run with an id outlives its server.');
    }
    call.request.signal.throwIfAborted();
    const run = this.runs.get(job) ?? this.start(skill, { task, id, job, isDurable }, call);
    if (run.task !== task) throw idInUse('task');
    this.runs.set(job, run);

    const unfollow = this.follow(job, run, call);
    try {
      await run.questions.takeAnswers(call);
      const hasEnded = run.answer.then(
        () => undefined,
        () => undefined,
      );
      const question = await Promise.race([hasEnded, run.questions.next(id)]);
      if (question) return question;
      this.runs.delete(job);
      return await run.answer;
    } finally {
      unfollow();
    }
  }

  private start(
    skill: RegisteredSkill,
    { task, id, job, isDurable }: { task: string; id: string; job: string; isDurable: boolean },
    call: Call,
  ): Run {
    const { assistant, activities } = this.host;
    const questions = new ApprovalQuestions(assistant.approvals);
    const [cancel, ended] = [new AbortController(), new AbortController()];
    const signal = isDurable ? cancel.signal : AbortSignal.any([cancel.signal, this.closing]);
    const waitForApproval = canAsk(call) || this.host.waitForApproval;

    function ask(activity: Activity): void {
      if (activity.kind !== 'approval' || !canAsk(call)) return;
      if (call.era === 'modern') questions.add(activity.request);
      else void questions.send(activity.request, call, ended.signal);
    }
    async function work(): Promise<string> {
      activities.on(job, ask);
      try {
        const options = { id: `mcp ${id}`, temporary: !isDurable, waitForApproval, signal };
        const { ok, answer } = await skill.run(task, options);
        if (ok) return answer;
        throw new Error(answer);
      } finally {
        ended.abort();
        activities.off(job, ask);
      }
    }
    return { task, answer: this.tools.track(work()), questions, cancel };
  }

  /** Passes on the call's cancellation, and reports progress so that the host's timeout waits. */
  private follow(job: string, run: Run, { request }: Call): () => void {
    const progressToken = request._meta?.progressToken;
    let progress = 0;
    function report(activity: Activity): void {
      if (activity.kind !== 'tool-start' || progressToken === undefined) return;
      const message = `${activity.skill}: ${activity.tool}`;
      const params = { progressToken, progress: ++progress, message };
      request.notify({ method: 'notifications/progress', params }).catch(() => {});
    }
    function cancel(): void {
      const reason: unknown = request.signal.reason;
      // A host that has quit has not cancelled anything.
      const hasQuit = reason instanceof SdkError && reason.code === SdkErrorCode.ConnectionClosed;
      if (!hasQuit) run.cancel.abort(reason);
    }
    this.host.activities.on(job, report);
    request.signal.addEventListener('abort', cancel);
    return () => {
      this.host.activities.off(job, report);
      request.signal.removeEventListener('abort', cancel);
    };
  }
}
