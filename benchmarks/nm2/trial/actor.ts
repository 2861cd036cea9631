import { randomUUID } from 'node:crypto';
import { Account } from '../../../agent/loop/account.js';
import { CostCap } from '../../../agent/loop/cost-cap.js';
import type { AgentServices } from '../../../agent/loop/index.js';
import { readProfile } from '../../../agent/loop/profile.js';
import { thinkStepName } from '../../../agent/loop/step-names.js';
import { Thinker } from '../../../agent/loop/thinker.js';
import type { AskCheap } from '../../../actors/memory/conversation/index.js';
import { createModel, type Endpoint, type ModelOptions } from '../../../agent/model/client.js';
import type { Model } from '../../../agent/model/model.js';
import { encode, fingerprint } from '../../../protocol/codec.js';
import type { Tier } from '../../../protocol/usage.js';
import { defineActor, type Actor } from '../../../runtime/actor.js';
import { cachedFileReader } from '../../../runtime/file-cache.js';
import {
  scenarioContract,
  type TrialAssignment,
  type TrialResult,
} from '../../../protocol/scenario.js';
import { allPassed, type Check } from '../rows.js';
import { Scenario } from '../scenario/schema.js';
import { Scenes } from './scenes.js';
import { TrialStore } from './store.js';
import type { Stage } from './talk.js';
import { BrokenOff, Trial } from './trial.js';

export interface ScenarioServices extends Pick<AgentServices, 'model' | 'openWorkspace'> {
  /** What `model` was made from. */
  endpoints: Record<Tier, Endpoint>;
  modelOptions: ModelOptions;
}

const readScenario = cachedFileReader((content) => Scenario.parse(content));

/** Plays one trial of one scenario in one arm. */
export function createScenarioActor(
  services: ScenarioServices,
): Actor<TrialAssignment, TrialResult> {
  return defineActor({
    ...scenarioContract,

    async receive(assignment, whole): Promise<TrialResult> {
      const scenes = new Scenes(whole);
      const { context } = scenes;
      const account = new Account(new CostCap(context, assignment.payer));
      const thinker = new Thinker({ step: context.step, model: services.model, account });
      const stage: Stage = {
        ...assignment,
        context,
        scenario: await readScenario(context.files, assignment.file),
        profile: await readProfile(context.files, assignment.profile),
        workspace: services.openWorkspace(context, []),
        account,
        store: new TrialStore(context),
        askCheap: (turn) => cheapTier(thinker, turn),
      };
      try {
        return await resultOf(new Trial(stage, scenes, await modelsOf(stage, services)), stage);
      } finally {
        await stage.workspace.close();
      }
    },
  });
}

function cheapTier(thinker: Thinker, turn: string): AskCheap {
  return async (messages) => {
    const thought = await thinker.ask(thinkStepName(turn), { tier: 'cheap', messages });
    if (thought.kind !== 'reply') throw new Error(thought.cause);
    return thought.reply;
  };
}

/** An outside server's memory is empty only for a user that it has never seen. */
async function modelsOf(
  { context, arm, isOutside }: Stage,
  { model, endpoints, modelOptions }: ScenarioServices,
): Promise<(user: string) => Model> {
  if (!isOutside) return () => model;
  const trialId = await context.step('trial-id', 'read', () => randomUUID());
  return (name) => {
    const user = `nm2-${fingerprint(trialId, name)}`;
    const agent = { ...endpoints.agent, options: { user, memory_mode: arm } };
    return createModel({ ...endpoints, agent }, modelOptions);
  };
}

async function resultOf(trial: Trial, { context, account }: Stage): Promise<TrialResult> {
  let error: string | undefined;
  try {
    await trial.play();
  } catch (cause) {
    if (!(cause instanceof BrokenOff)) throw cause;
    error = cause.message;
  }
  const { rows, failSafe } = trial;
  const effort = account.effort(rows.flatMap((row) => row.tool_calls).length);
  const common = { ...effort, failSafe, rows: await context.files.put(encode(rows)) };
  if (error !== undefined) return { kind: 'failed', error, passed: false, ...common };
  const checks = rows.flatMap((row) => row.checks);
  return { kind: 'answered', answer: describe(checks), passed: allPassed(checks), ...common };
}

function describe(checks: Check[]): string {
  const made = checks.filter(({ passed }) => passed !== null);
  return `${made.filter(({ passed }) => passed).length} of ${made.length} assertions hold`;
}
