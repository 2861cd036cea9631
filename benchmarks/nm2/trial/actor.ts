// Plays one trial of a scenario: says the user's messages, has the assistant answer, and checks.
import type { AskCheap } from '../../../actors/memory/conversation/index.js';
import { Account } from '../../../agent/loop/account.js';
import { CostCap } from '../../../agent/loop/cost-cap.js';
import type { AgentServices } from '../../../agent/loop/index.js';
import { ModelCaller } from '../../../agent/loop/model-caller.js';
import { readProfile } from '../../../agent/loop/spec.js';
import { thinkStepName } from '../../../agent/loop/step-names.js';
import type { Endpoint, ModelOptions } from '../../../agent/model/client.js';
import type { Toolbox } from '../../../agent/tools/toolbox.js';
import { encode } from '../../../protocol/codec.js';
import {
  scenarioContract,
  type TrialAssignment,
  type TrialResult,
} from '../../../protocol/scenario.js';
import type { Tier } from '../../../protocol/usage.js';
import { defineActor, type Actor, type ActorContext } from '../../../runtime/actor.js';
import { Suspended } from '../../../runtime/errors.js';
import { cachedFileReader } from '../../../runtime/file-cache.js';
import { allPassed, type Check } from '../rows.js';
import { Scenario } from '../scenario/schema.js';
import { TargetStore } from '../target/store.js';
import type { TrialSetup } from './assistant.js';
import { TrialStore } from './store.js';
import { Trial, TrialAborted } from './trial.js';

export interface ScenarioServices extends Pick<AgentServices, 'model' | 'openWorkspace'> {
  /** What `model` was made from. */
  endpoints: Record<Tier, Endpoint>;
  modelOptions: ModelOptions;
  /** Loaded only for a scenario that has `lab_tools`. */
  toolbox(): Promise<Toolbox>;
}

const readScenario = cachedFileReader((content) => Scenario.parse(content));

export function createScenarioActor(
  services: ScenarioServices,
): Actor<TrialAssignment, TrialResult> {
  return defineActor({
    ...scenarioContract,

    async receive(assignment, context): Promise<TrialResult> {
      try {
        return await play(assignment, context, services);
      } catch (error) {
        // After an outage the run would go on with another trial, while this one has the memory.
        if (!assignment.bySession || !(error instanceof Suspended)) throw error;
        throw error.reason === 'outage' ? new Suspended('target', error.message) : error;
      }
    },
  });
}

async function play(
  assignment: TrialAssignment,
  whole: ActorContext,
  services: ScenarioServices,
): Promise<TrialResult> {
  const { context, prefixSteps } = withStepPrefix(whole);
  const account = new Account(new CostCap(context, assignment.payer));
  const modelCaller = new ModelCaller({ step: context.step, model: services.model, account });
  const scenario = await readScenario(context.files, assignment.file);
  const target = assignment.isOutside
    ? await TargetStore.open({ ...assignment, ...services, step: context.step })
    : undefined;
  const setup: TrialSetup = {
    ...assignment,
    context,
    prefixSteps,
    scenario,
    profile: await readProfile(context.files, assignment.profile),
    model: services.model,
    labTools: scenario.lab_tools && (await services.toolbox()).only(scenario.lab_tools),
    workspace: services.openWorkspace(context, []),
    account,
    store: target ?? new TrialStore(context),
    askCheap: (turn) => cheapTier(modelCaller, turn),
  };
  try {
    const result = await resultOf(new Trial(setup), setup);
    await target?.close();
    return result;
  } finally {
    await setup.workspace.close();
  }
}

/** One handler takes many turns, and each turn uses the same step names. A prefix keeps them apart. */
function withStepPrefix(whole: ActorContext): Pick<TrialSetup, 'context' | 'prefixSteps'> {
  let prefix = 'start';
  // No slash, so that whatever reads an agent's journal finds the turns in this one.
  const named = (name: string): string => `${prefix}.${name}`;
  return {
    context: {
      ...whole,
      step: (name, ...rest) => whole.step(named(name), ...rest),
      ask: (name, ...rest) => whole.ask(named(name), ...rest),
    },
    prefixSteps: (next) => void (prefix = next),
  };
}

function cheapTier(modelCaller: ModelCaller, turn: string): AskCheap {
  return async (messages, call) => {
    const name = thinkStepName(call ? `${turn}-${call}` : turn);
    const modelStep = await modelCaller.ask(name, { tier: 'cheap', messages });
    if (modelStep.kind !== 'reply') throw new Error(modelStep.cause);
    return modelStep.reply;
  };
}

async function resultOf(trial: Trial, { context, account }: TrialSetup): Promise<TrialResult> {
  let error: string | undefined;
  try {
    await trial.play();
  } catch (cause) {
    if (!(cause instanceof TrialAborted)) throw cause;
    error = cause.message;
  }
  await trial.clearHistory();
  const { rows, failSafe } = trial;
  const effort = account.effort();
  const common = { ...effort, failSafe, rows: await context.files.put(encode(rows)) };
  if (error !== undefined) return { kind: 'failed', error, passed: false, ...common };
  const checks = rows.flatMap((row) => row.checks);
  return { kind: 'answered', answer: describe(checks), passed: allPassed(checks), ...common };
}

function describe(checks: Check[]): string {
  const made = checks.filter(({ passed, problem }) => passed !== null || problem);
  return `${made.filter(({ passed }) => passed).length} of ${made.length} assertions hold`;
}
