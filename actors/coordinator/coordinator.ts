import {
  coordinatorContract,
  storyQuery,
  type Assignment,
  type TaskResult,
} from '../../protocol/task.js';
import { defineActor, defineQuery, type Actor, type ActorContext } from '../../runtime/actor.js';
import { compactionFor } from '../../agent/loop/compaction.js';
import { Account } from '../../agent/loop/account.js';
import { CostCap } from '../../agent/loop/cost-cap.js';
import { assembleAgent, type AgentServices } from '../../agent/loop/assemble.js';
import { budgetFor } from '../../agent/loop/budget.js';
import { runLoop, type Agent, type Ending } from '../../agent/loop/loop.js';
import { readProfile } from '../../agent/loop/profile.js';
import { RESTATE_TURN } from '../../agent/loop/step-names.js';
import { spawnTool } from '../sub-agent/spawn.js';
import { Supervision } from './supervision.js';
import { clip } from '../../agent/text/clip.js';
import { contentsOf } from '../../agent/loop/workspaces/contents.js';
import type { DurableWorkspace } from '../../agent/loop/workspaces/workspaces.js';
import { cleanAnswer } from './answer/clean.js';
import { inherit } from './inherit.js';
import { questionPrompt } from './prompt.js';
import { storyOf } from './story.js';

const MAX_ANSWER_CHARS = 20_000;
const STORY_KEY = 'story';

/** Answers one benchmark question. */
export function createCoordinator(services: AgentServices): Actor<Assignment, TaskResult> {
  return defineActor({
    ...coordinatorContract,
    queries: [
      defineQuery({
        ...storyQuery,
        answer: async (_, { keyspace }) => (await keyspace.get<string>(STORY_KEY)) ?? null,
      }),
    ],

    async receive(assignment, context): Promise<TaskResult> {
      const workspace = services.openWorkspace(context, contentsOf(assignment.attachment));
      try {
        return await runTask(assignment, { context, workspace, ...services });
      } finally {
        await workspace.close();
      }
    },
  });
}

async function runTask(
  assignment: Assignment,
  parts: AgentServices & { context: ActorContext; workspace: DurableWorkspace },
): Promise<TaskResult> {
  const { workspace } = parts;
  const { question, level, payer } = assignment;
  const profile = await readProfile(parts.context.files, assignment.profile);
  const { team, past } = profile;
  const forked = past && inherit(past, parts.context);
  const { context } = forked ?? parts;
  const asked = past ? { ...assignment, hints: past.hints } : assignment;
  const spawn =
    team &&
    spawnTool({ context, workspace, payer, profile: assignment.profile, needs: team.needs.agent });
  const compaction = compactionFor(team, level);
  const agent = assembleAgent({
    context,
    workspace,
    model: parts.model,
    account: new Account(new CostCap(context, payer)),
    goal: question,
    opening: [
      { role: 'system', text: profile.instructions },
      { role: 'user', text: questionPrompt(asked) },
    ],
    sharesInstructions: true,
    budget: budgetFor(level, profile.maxToolCalls),
    tools: profile.tools,
    pinned: spawn && [spawn.name],
    toolbox: spawn ? parts.toolbox.with(spawn) : parts.toolbox,
    windowTokens: profile.contextWindowTokens,
    compaction: compaction && { ...compaction, wasTaken: forked?.wasTaken },
    around: forked?.around,
    sentNotes: parts.sentNotes,
  });

  const overseer = team?.supervises ? new Supervision(agent, context, team) : undefined;
  const ending = await runLoop(agent, overseer);
  if (profile.learns) context.keyspace.set(STORY_KEY, storyOf(agent.view.history, ending));
  return resultOf(ending, agent);
}

async function resultOf(ending: Ending, agent: Agent): Promise<TaskResult> {
  const { goal, runner, account } = agent;
  const { failSafe } = ending;
  if (ending.kind === 'failed') {
    return { kind: 'failed', error: ending.cause, failSafe, ...account.effort(runner.calls) };
  }
  const cleaned = await cleanAnswer({ question: goal, reply: ending.text }, (note) =>
    askAgain(agent, ending, note),
  );
  const answer = clip(cleaned, MAX_ANSWER_CHARS);
  return { kind: 'answered', answer, failSafe, ...account.effort(runner.calls) };
}

/** Goes on with the agent's own conversation. Undefined if no whole reply comes of it. */
async function askAgain(
  { view, thinker, account }: Agent,
  { text, message = { role: 'assistant', text, calls: [] } }: Extract<Ending, { kind: 'replied' }>,
  note: string,
): Promise<string | undefined> {
  // The model's last call failed, and the answer is the supervisor's.
  if (view.endsWithReply) return undefined;
  view.addAside(view.withUnusedIds(message));
  const thought = await thinker.followUp(view, RESTATE_TURN, note);
  if (thought.kind !== 'reply') {
    account.warn(`An answer could not be restated, so the first one stands. ${thought.cause}`);
    return undefined;
  }
  const { flaw, message: restated } = thought.reply;
  return flaw || restated.calls.length > 0 ? undefined : restated.text;
}
