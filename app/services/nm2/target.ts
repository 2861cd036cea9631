import { httpUrlOf } from '../../../agent/http/url.js';
import { addressOf } from '../../../agent/model/endpoint.js';
import { TargetMemory } from '../../../benchmarks/nm2/target/memory.js';
import { TargetServer } from '../../../benchmarks/nm2/target/server.js';
import { noteOnUnreturned } from '../../../benchmarks/nm2/target/sessions.js';
import { surveyTarget } from '../../../benchmarks/nm2/target/survey.js';
import { InputError } from '../../../protocol/errors.js';
import type { Environment } from '../../settings/environment.js';
import type { TierSettings } from '../../settings/models.js';

/** What `lilith serve` takes for its configured model. */
const DEFAULT_MODEL = 'lilith';
const SETTING_NAMES = { key: 'LILITH_TARGET_TOKEN', baseUrl: '--target', model: '--target-model' };
const SURVEY_SECONDS = 120;
const LAST_LOOK_SECONDS = 10;

const WITHOUT_STORE =
  'So it is tested by its replies: the agent has no memory tools, and a trial with store assertions ' +
  'does not pass. Nothing checks that the server keeps each `user` apart.';

export interface TargetFlags {
  target?: string;
  targetModel?: string;
  targetSessions?: boolean;
}

/** The outside server that a run tests. */
export interface Target {
  /** The server as an agent tier. No other key goes to it. */
  tier: TierSettings;
  /** Its address, without its credentials. */
  shown: string;
  bySession: boolean;
  /** Whether it shows its records. If not, `note` says what follows. */
  hasStore: boolean;
  note?: string;
}

/** Asks the server what it can do. Undefined if the flags name none. */
export async function openTarget(
  flags: TargetFlags,
  environment: Environment,
): Promise<Target | undefined> {
  const { target, targetModel: model = DEFAULT_MODEL, targetSessions: bySession = false } = flags;
  if (target === undefined) {
    if (flags.targetModel === undefined && !bySession) return undefined;
    throw new InputError(`--target-${bySession ? 'sessions' : 'model'} needs --target.`);
  }
  const url = httpUrlOf(target);
  if (!url) throw new InputError('--target must be an address such as http://127.0.0.1:8766/v1.');
  if (url.pathname === '/') url.pathname = '/v1';
  const apiKey = environment.LILITH_TARGET_TOKEN;
  const tier = { model, baseUrl: url.href, apiKey, settingNames: SETTING_NAMES };
  const shown = addressOf(tier, 'agent').baseUrl;

  const signal = AbortSignal.timeout(SURVEY_SECONDS * 1000);
  const problem = await surveyTarget(new TargetServer(tier), { bySession, signal }).catch(
    (cause: unknown) => {
      if (!signal.aborted) throw cause;
      throw new Error(`The target server at ${shown} gave no answer in ${SURVEY_SECONDS} s.`, {
        cause,
      });
    },
  );
  const note = problem && `${problem} ${WITHOUT_STORE}`;
  return { tier, shown, bySession, hasStore: problem === undefined, note };
}

/** For a run that has stopped early, and may have left a trial's memory in the server's place. */
export function noteOnStop({ tier }: Target): Promise<string | undefined> {
  const signal = AbortSignal.timeout(LAST_LOOK_SECONDS * 1000);
  return noteOnUnreturned(new TargetMemory(new TargetServer(tier), {}, signal)).catch(
    () => "A trial may still have the target server's memory. Resume the run to put it back.",
  );
}
