import { subAgentContract, type Delegation, type Report } from '../../protocol/delegation.js';
import { defineActor, type Actor, type ActorContext } from '../../runtime/actor.js';
import { compactionFor } from '../../agent/loop/compaction.js';
import { Account } from '../../agent/loop/account.js';
import { CostCap } from '../../agent/loop/cost-cap.js';
import { assembleAgent, type AgentServices } from '../../agent/loop/assemble.js';
import { budgetFor } from '../../agent/loop/budget.js';
import { runLoop, type Agent } from '../../agent/loop/loop.js';
import { readProfile } from '../../agent/loop/profile.js';
import { WRITTEN_STEP } from '../../agent/loop/step-names.js';
import { withoutMiddle } from '../../agent/text/clip.js';
import {
  changedFiles,
  handOver,
  readContents,
  storeContents,
  type Contents,
} from '../../agent/loop/workspaces/contents.js';
import type { DurableWorkspace } from '../../agent/loop/workspaces/workspaces.js';
import { TimedOut, withDeadline } from './deadline.js';
import { WRITE_TOOL } from './kinds.js';

const GAP = '\n[…]\n';

/** Room for the word with which the parent's toolbox marks an error. */
const ERROR_MARK_CHARS = 'Error: '.length;

/** Runs one delegation for a parent, with a context, a journal and a workspace of its own. */
export function createSubAgent(services: AgentServices): Actor<Delegation, Report> {
  return defineActor({
    ...subAgentContract,

    async receive(delegation, context): Promise<Report> {
      const given = await readContents(context.files, delegation.files);
      const workspace = services.openWorkspace(context, given);
      try {
        return await runDelegation(delegation, { ...services, context, workspace, given });
      } finally {
        await workspace.close();
      }
    },
  });
}

async function runDelegation(
  delegation: Delegation,
  parts: AgentServices & { context: ActorContext; workspace: DurableWorkspace; given: Contents },
): Promise<Report> {
  const { context, workspace } = parts;
  const profile = await readProfile(context.files, delegation.profile);
  const kind = profile.team?.subAgents[delegation.kind];
  if (!kind) throw new Error(`This run has no ${delegation.kind} sub-agent`);

  const isOffered = (name: string): boolean =>
    kind.tools.includes(name) && (delegation.mayWrite || name !== WRITE_TOOL);
  const account = new Account(new CostCap(context, delegation.payer, context.sender));
  const agent = assembleAgent({
    ...parts,
    account,
    goal: delegation.task,
    opening: [
      { role: 'system', text: kind.instructions },
      { role: 'user', text: delegation.task },
    ],
    budget: budgetFor(2, kind.maxToolCalls),
    tools: profile.tools.filter(({ name }) => isOffered(name)),
    windowTokens: profile.contextWindowTokens,
    compaction: compactionFor(profile.team),
    around: (step) => withDeadline(step, () => kind.timeoutSeconds * 1000 - account.ms),
  });

  const { isDone, text } = await work(agent, kind.timeoutSeconds);
  const storeWritten = async (): Promise<string | null> => {
    const { files, sender = context.self } = context;
    const written = changedFiles(parts.given, await workspace.contents());
    return storeContents(files, await handOver(files, written, sender));
  };
  return {
    ...account.effort(agent.runner.calls),
    isDone,
    text: capped(text, kind.maxReplyChars - (isDone ? 0 : ERROR_MARK_CHARS)),
    // A step, since a replay may find the folder gone.
    files: delegation.mayWrite ? await context.step(WRITTEN_STEP, 'read', storeWritten) : null,
  };
}

async function work(
  agent: Agent,
  timeoutSeconds: number,
): Promise<Pick<Report, 'isDone' | 'text'>> {
  try {
    const ending = await runLoop(agent);
    if (ending.kind === 'replied') return { isDone: true, text: ending.text };
    return { isDone: false, text: `The sub-agent failed. ${ending.cause}` };
  } catch (error) {
    if (!(error instanceof TimedOut)) throw error;
    agent.account.ms = Math.max(agent.account.ms, timeoutSeconds * 1000);
    agent.account.warn(`A sub-agent timed out after ${timeoutSeconds} s.`);
    const latest = agent.view.history.at(-1)?.calls.at(-1);
    const found = latest ? ` Its last result, from ${latest.tool}:\n${latest.result}` : '';
    return { isDone: false, text: `The sub-agent timed out after ${timeoutSeconds} s.${found}` };
  }
}

/** The end of a report holds its answer, so it is the middle that goes. */
function capped(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return withoutMiddle(text, Math.floor((maxChars - GAP.length) / 2), GAP);
}
