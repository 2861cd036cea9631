import { InputError } from '../../protocol/errors.js';
import { byTier, HOW_TO_SET_A_MODEL, resolveTiers, type Tiers } from '../settings/models.js';
import type { UserSettings } from '../settings/settings.js';

const SCRIPTED_MODEL = 'scripted';
const SCRIPTED_LABEL = 'scripted model: this score tests the harness, not an agent';

export interface ModelChoice {
  tiers: Tiers;
  label: string | null;
  /** What to tell the user about the choice. */
  note?: string;
  close(): Promise<void>;
}

/** The user's model. Without one, the bundled scripted model, which knows only the sample. */
export async function chooseModel(user: UserSettings, isSample: boolean): Promise<ModelChoice> {
  const tiers = resolveTiers(user.environment, user.file);
  if (tiers) {
    const label = tiers.agent.model.toLowerCase().includes(SCRIPTED_MODEL) ? SCRIPTED_LABEL : null;
    return { tiers, label, close: () => Promise.resolve() };
  }
  if (!isSample) {
    throw new InputError(
      `No model is set, and the scripted one answers only the sample. ${HOW_TO_SET_A_MODEL}`,
    );
  }
  const { startSampleModel } = await import('../../benchmarks/sample/scripted-model.js');
  const server = await startSampleModel();
  return {
    tiers: byTier(() => ({ model: SCRIPTED_MODEL, baseUrl: server.baseUrl })),
    label: SCRIPTED_LABEL,
    note: 'LILITH_MODEL is not set, so the bundled scripted model answers the sample.',
    close: () => server.close(),
  };
}
