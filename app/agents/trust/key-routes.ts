import { InputError } from '../../../protocol/errors.js';
import { embeddingEndpointOf } from '../../memory/embeddings.js';
import { DEFAULT_BASE_URL, resolveTiers } from '../../settings/models.js';
import { resolveProviders } from '../../settings/providers.js';
import type { UserSettings } from '../../settings/settings.js';

type Settings = Pick<UserSettings, 'environment' | 'file'>;

/** A key, and where it is sent. */
export interface KeyRoute {
  key?: string;
  url: string;
}

/** Worked out by the code that really sends the keys, so that no way of setting one is missed. */
export function keyRoutesOf(settings: Settings): KeyRoute[] {
  const { environment, file } = settings;
  const endpoints = [
    ...Object.values(tiersOf(settings) ?? {}),
    ...Object.values(resolveProviders(environment, file)),
    unlessWrong(() => embeddingEndpointOf(environment)),
  ];
  return endpoints.flatMap((each) => (each ? [{ key: each.apiKey, url: each.baseUrl }] : []));
}

export function modelRouteOf(settings: Settings): KeyRoute {
  const agent = tiersOf(settings)?.agent;
  return { key: agent?.apiKey, url: agent?.baseUrl ?? DEFAULT_BASE_URL };
}

/** An agent's file may name the model, so the endpoints count even when the settings name none. */
function tiersOf({ environment, file }: Settings): ReturnType<typeof resolveTiers> {
  return unlessWrong(() => resolveTiers({ ...environment, LILITH_MODEL: 'any' }, file));
}

/** Settings that cannot be resolved send nothing. Their error is given where they are used. */
function unlessWrong<Value>(resolve: () => Value): Value | undefined {
  try {
    return resolve();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
