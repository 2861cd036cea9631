import { httpUrlOf } from '../../../agent/http/url.js';
import { addressOf } from '../../../agent/model/endpoint.js';
import { InputError } from '../../../protocol/errors.js';
import type { Environment } from '../../settings/environment.js';
import type { TierSettings } from '../../settings/models.js';

/** What `lilith serve` takes for its configured model. */
const DEFAULT_MODEL = 'lilith';

const SETTING_NAMES = { key: 'LILITH_TARGET_TOKEN', baseUrl: '--target', model: '--target-model' };

/** The server as an agent tier, and its address as reports show it. No other key goes to it. */
export function targetOf(
  url: string,
  model: string | undefined,
  environment: Environment,
): { tier: TierSettings; shown: string } {
  const parsed = httpUrlOf(url);
  if (!parsed) {
    throw new InputError('--target must be an address such as http://127.0.0.1:8766/v1.');
  }
  if (parsed.pathname === '/') parsed.pathname = '/v1';
  const tier = { model: model ?? DEFAULT_MODEL, baseUrl: parsed.href, settingNames: SETTING_NAMES };
  const apiKey = environment.LILITH_TARGET_TOKEN;
  return { tier: { ...tier, apiKey }, shown: addressOf(tier, 'agent').baseUrl };
}
