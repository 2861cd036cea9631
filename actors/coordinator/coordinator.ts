import {
  coordinatorContract,
  Profile,
  type Assignment,
  type Effort,
  type TaskResult,
} from '../../protocol/task.js';
import { defineActor, type Actor, type ActorContext } from '../../runtime/actor.js';
import { cachedFileReader } from '../../runtime/file-cache.js';
import { Allowance } from '../loop/allowance.js';
import { budgetFor } from '../loop/budget.js';
import { LoopGuards } from '../loop/guards.js';
import { runLoop, type Agent } from '../loop/loop.js';
import { CLEAN_UP_TURN, thinkStepName } from '../loop/step-names.js';
import { Thinker } from '../loop/thinker.js';
import { ToolRunner } from '../loop/tool-runner.js';
import { View } from '../loop/view.js';
import type { Message, Model, ToolSpec } from '../model/model.js';
import { clip } from '../text.js';
import { askFromTool } from '../tools/ask-actor.js';
import type { Toolbox } from '../tools/toolbox.js';
import { Workspace } from '../tools/workspace.js';
import type { OpenWorkplace, Workplace } from '../workplace/workplace.js';
import { cleanAnswer } from './answer/clean.js';
import { questionPrompt } from './prompt.js';

const MAX_ANSWER_CHARS = 20_000;

export interface CoordinatorServices {
  model: Model;
  toolbox: Toolbox;
  openWorkplace: OpenWorkplace;
}

const readProfile = cachedFileReader((content) => {
  const profile = Profile.parse(content);
  return { ...profile, tools: JSON.parse(profile.tools) as ToolSpec[] };
});

/** Answers one benchmark question. */
export function createCoordinator(services: CoordinatorServices): Actor<Assignment, TaskResult> {
  return defineActor({
    ...coordinatorContract,

    async receive(assignment, context): Promise<TaskResult> {
      const workplace = services.openWorkplace(context, assignment.attachment);
      try {
        return await answer(
          assignment.question,
          await assembleAgent(assignment, context, workplace, services),
        );
      } finally {
        await workplace.close();
      }
    },
  });
}

async function answer(question: string, agent: Agent): Promise<TaskResult> {
  const ending = await runLoop(agent);
  const { failSafe } = ending;
  if (ending.kind === 'failed') {
    return { kind: 'failed', error: ending.cause, failSafe, ...effortOf(agent) };
  }
  const cleaned = await cleanAnswer({ question, reply: ending.text }, (messages) =>
    askCheapModel(agent.thinker, messages),
  );
  return {
    kind: 'answered',
    answer: clip(cleaned, MAX_ANSWER_CHARS),
    failSafe,
    ...effortOf(agent),
  };
}

async function assembleAgent(
  assignment: Assignment,
  context: ActorContext,
  workplace: Workplace,
  services: CoordinatorServices,
): Promise<Agent> {
  const { instructions, tools, maxToolCalls, contextWindowTokens } = await readProfile(
    context.files,
    assignment.profile,
  );
  const budget = budgetFor(assignment.level, maxToolCalls);
  const opening: Message[] = [
    { role: 'system', text: instructions },
    { role: 'user', text: questionPrompt(assignment) },
  ];
  const view = new View(opening, contextWindowTokens);
  const thinker = new Thinker(
    context.step,
    services.model,
    new Allowance(context, assignment.payer),
  );
  const runner = new ToolRunner({
    step: workplace.step,
    askFor: (stepName) => askFromTool(context, stepName),
    toolbox: services.toolbox.only(tools.map(({ name }) => name)),
    workspace: new Workspace(workplace.folder),
    guards: new LoopGuards((callId) => view.holdsWhole(callId)),
    maxCalls: budget.maxToolCalls,
  });
  return { goal: assignment.question, budget, tools, view, thinker, runner };
}

async function askCheapModel(thinker: Thinker, messages: Message[]): Promise<string | undefined> {
  const thought = await thinker.ask(thinkStepName(CLEAN_UP_TURN), { tier: 'cheap', messages });
  return thought.kind === 'reply' && !thought.reply.flaw ? thought.reply.message.text : undefined;
}

/** Time that the task spent waiting for a resume is not counted. */
function effortOf({ thinker, runner }: Agent): Effort {
  return {
    toolCalls: runner.calls,
    seconds: (thinker.ms + runner.ms) / 1000,
    usage: thinker.usage,
  };
}
