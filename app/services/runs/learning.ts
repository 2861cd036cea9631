import type { LearningTarget, RunSettings } from '../../../benchmarks/driver/messages.js';
import type { HeuristicsSettings, Settings } from '../../../benchmarks/report/schema.js';
import { fingerprint } from '../../../protocol/codec.js';
import { LIBRARY_SCOPE_NAME } from '../../../protocol/heuristics.js';
import type { Scopes } from '../../../runtime/backend.js';
import { modelNeed } from '../../host/needs.js';
import { SAMPLE_MODEL } from './model-choice.js';

/** The bundled scripted model ignores rules, so its outcomes say nothing of them. */
export function learningSettingsOf(
  { heuristics, learn = true }: { heuristics?: HeuristicsSettings; learn?: boolean },
  agentModel: string | undefined,
): Pick<Settings, 'heuristics' | 'learn'> {
  return {
    heuristics: heuristics ?? null,
    learn: learn && heuristics !== undefined && agentModel !== SAMPLE_MODEL,
  };
}

/** Undefined for a run that learns nothing. */
export async function courseOf(
  scopes: Scopes,
  settings: RunSettings,
): Promise<LearningTarget | undefined> {
  if (!settings.learn) return undefined;
  return {
    library: await scopes.share(LIBRARY_SCOPE_NAME),
    cohort: fingerprint(settings.data_sha256 ?? '', settings.models.agent ?? ''),
    needs: [modelNeed(settings, 'cheap')],
  };
}
