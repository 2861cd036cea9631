import { specFor } from '../../../actors/coordinator/coordinator.js';
import { INSTRUCTIONS } from '../../../actors/coordinator/prompt.js';
import { MARKER_RULE } from '../../../agent/loop/marker.js';
import { createModel } from '../../../agent/model/client.js';
import { addressOf } from '../../../agent/model/endpoint.js';
import type { Model, ModelRequest, ToolSpec } from '../../../agent/model/model.js';
import { Searcher } from '../../../agent/tools/web/search/searcher.js';
import type { SearchSettings } from '../../../agent/tools/web/settings.js';
import { messageOf } from '../../../protocol/errors.js';
import type { Tier } from '../../../protocol/usage.js';
import { chooseTools } from '../../host/tools.js';
import { freezeAgent } from '../../services/gaia/agent.js';
import { HOW_TO_GET, mayTranscribe } from '../../settings/media.js';
import {
  byTier,
  distinctTiers,
  HOW_TO_SET_A_MODEL,
  isSameModel,
  resolveTiers,
  type Tiers,
} from '../../settings/models.js';
import { resolveReference } from '../../settings/reference.js';
import type { UserSettings } from '../../settings/settings.js';
import { resolveWeb } from '../../settings/web.js';
import { failed, ok, warning, type Finding } from './finding.js';
import type { SandboxProbe } from './programs.js';

const QUERY = 'tide';
const HOW_TO_SET_SEARCH = 'Set TAVILY_API_KEY, BRAVE_API_KEY, SERPER_API_KEY or SEARXNG_URL.';
/** A model on a CPU takes minutes to read the tools. */
const TIMEOUT_SECONDS = 300;
const CHAT_TIERS: Tier[] = ['agent', 'cheap', 'strong'];
const PROMPT = 'Reply with the one word OK.';
const BLACK_SQUARE = {
  mediaType: 'image/png',
  base64:
    'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAIklEQVR42u3BAQ0AAADCoPdPbQ8HFAAAAAAAAAAAAAAA8G4wQAAB7OHIlwAAAABJRU5ErkJggg==',
};
/** A second of 16-bit sound at 16 kHz: a WAV header, and then silence. */
const SILENCE = Buffer.concat([
  Buffer.from('UklGRiR9AABXQVZFZm10IBAAAAABAAEAgD4AAAB9AAACABAAZGF0YQB9AAA=', 'base64'),
  Buffer.alloc(32_000),
]);

/** What to do if one of these tiers falls back to the agent's model, and that fails at its job. */
const FIXES: Partial<Record<Tier, string>> = {
  vision: 'For inspect_image, set models.vision in lilith.yml to a model that takes images.',
  audio: `For transcribe_audio: ${HOW_TO_GET.audio}`,
};

export async function checkWeb(user: UserSettings, tryDefaults: boolean): Promise<Finding[]> {
  const { search } = resolveWeb(user.environment, user.file.config);
  const searches = search.length > 0 ? search.map(checkSearch) : [checkDefaultSearch(tryDefaults)];
  return [...(await Promise.all(searches)), checkContact(user)];
}

function checkSearch(service: SearchSettings): Promise<Finding> {
  const name = `search (${service.provider})`;
  const fix = 'Check its key and its address: docs/web-tools.md lists them.';
  return trySearch([service]).then(
    () => ok(name, 'It answers.'),
    (error: unknown) => failed(name, error, fix),
  );
}

async function checkDefaultSearch(mayTry: boolean): Promise<Finding> {
  const detail = 'None is set. The keyless ones have small quotas, and';
  if (!mayTry) {
    return warning('search', `${detail} were not asked (--try-default-search).`, HOW_TO_SET_SEARCH);
  }
  return trySearch([]).then(
    () => warning('search', `${detail} answer for now.`, HOW_TO_SET_SEARCH),
    (error: unknown) => failed('search', error, HOW_TO_SET_SEARCH),
  );
}

function trySearch(services: SearchSettings[]): Promise<string> {
  const { signal } = new AbortController();
  return new Searcher(services).search(
    { query: QUERY, max_results: 1 },
    { signal, warn: () => {} },
  );
}

function checkContact({ environment, file }: UserSettings): Finding {
  const { contact, limits } = resolveReference(environment, file.config).wikipedia;
  const pace = `Wikipedia allows ${limits.requests} requests a minute`;
  if (contact) return ok('contact', `It is set, so ${pace}.`);
  const fix = 'Set LILITH_CONTACT to an e-mail address or a URL at which you can be reached.';
  return warning('contact', `None is set, so ${pace}.`, fix);
}

export async function checkModels(user: UserSettings, sandbox: SandboxProbe): Promise<Finding[]> {
  let tiers: Tiers | undefined;
  try {
    tiers = resolveTiers(user.environment, user.file);
  } catch (error) {
    return [failed('models', error)];
  }
  if (!tiers) {
    return [warning('models', 'None is set, so only the sample runs.', HOW_TO_SET_A_MODEL)];
  }
  return checkTiers(tiers, await firstRequestOf(user, tiers, sandbox));
}

/** A run's own instructions and tools, so that a server which would refuse them does so now. */
async function firstRequestOf(
  user: UserSettings,
  tiers: Tiers,
  sandbox: SandboxProbe,
): Promise<ModelRequest> {
  // Settings that leave a run with no tools fail another check.
  const tools = await chooseTools(user, { sandbox }).catch(() => undefined);
  const profile = tools && freezeAgent(tiers, tools, {}).profile;
  const spec =
    profile && specFor(1, { ...profile, tools: JSON.parse(profile.tools) as ToolSpec[] });
  const messages = [
    { role: 'system', text: (spec?.instructions ?? INSTRUCTIONS) + MARKER_RULE },
    { role: 'user', text: PROMPT },
  ] as const;
  return { tier: 'agent', messages, tools: spec?.tools ?? [] };
}

async function checkTiers(tiers: Tiers, first: ModelRequest): Promise<Finding[]> {
  const withoutRetries = byTier((tier) => {
    const timeoutSeconds = Math.min(tiers[tier].timeoutSeconds ?? Infinity, TIMEOUT_SECONDS);
    return { ...tiers[tier], retries: 0, timeoutSeconds };
  });
  const model = createModel(withoutRetries);
  const check = (tier: Tier): Promise<Finding> =>
    checkTier(tier, tiers, () => probe(tier, model, first));

  const chat = await Promise.all(distinctTiers(tiers, CHAT_TIERS).map(check));
  // An agent that has failed would only fail again in another tier's place.
  const isAgentOk = chat[0]?.status === 'ok';
  const mediaTiers = (['vision', 'audio'] as const).filter(
    (tier) => isAgentOk || !isSameModel(tiers[tier], tiers.agent),
  );
  return [...chat, ...(await Promise.all(mediaTiers.map(check)))];
}

async function checkTier(tier: Tier, tiers: Tiers, ask: () => Promise<unknown>): Promise<Finding> {
  const name = `${tier} model`;
  const endpoint = tiers[tier];
  const fix = isSameModel(endpoint, tiers.agent) ? FIXES[tier] : undefined;
  if (tier === 'audio' && !mayTranscribe(tiers)) {
    return warning(name, `${endpoint.model} cannot transcribe.`, HOW_TO_GET.audio);
  }
  try {
    await ask();
    const { baseUrl, api } = addressOf(endpoint, tier);
    return ok(
      name,
      `${endpoint.model} at ${baseUrl} answers${tier === 'audio' ? '' : ` (${api} API)`}.`,
    );
  } catch (error) {
    return fix ? warning(name, messageOf(error), fix) : failed(name, error);
  }
}

function probe(tier: Tier, model: Model, first: ModelRequest): Promise<unknown> {
  const { signal } = new AbortController();
  if (tier === 'audio') return model.transcribe({ bytes: SILENCE, extension: 'wav' }, signal);
  if (tier === 'agent') return model.reply(first, signal);
  const images = tier === 'vision' ? [BLACK_SQUARE] : [];
  return model.reply({ tier, messages: [{ role: 'user', text: PROMPT, images }] }, signal);
}
