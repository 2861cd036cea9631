import type { EmbedderOptions } from '../../actors/memory/embedder.js';
import { InputError } from '../../protocol/errors.js';
import type { Environment } from './environment.js';
import { DEFAULT_BASE_URL } from './models.js';

/** Undefined unless LILITH_EMBEDDING_MODEL is set. */
export function embeddingEndpointOf(
  environment: Environment,
): EmbedderOptions['endpoint'] | undefined {
  const model = environment.LILITH_EMBEDDING_MODEL;
  if (model === undefined) return undefined;
  const chatUrl = environment.OPENAI_BASE_URL ?? DEFAULT_BASE_URL;
  const baseUrl = environment.LILITH_EMBEDDING_BASE_URL ?? chatUrl;
  // The model's key goes to no other endpoint than the model's.
  const chatKey = baseUrl === chatUrl ? environment.OPENAI_API_KEY : undefined;
  const apiKey = environment.LILITH_EMBEDDING_API_KEY ?? chatKey;
  if (baseUrl === DEFAULT_BASE_URL && apiKey === undefined) {
    throw new InputError(
      `${model} at OpenAI needs a key. Set LILITH_EMBEDDING_API_KEY, or another endpoint in ` +
        'LILITH_EMBEDDING_BASE_URL.',
    );
  }
  return { model, baseUrl, apiKey };
}
